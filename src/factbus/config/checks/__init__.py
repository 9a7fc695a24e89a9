"""Checks of what a config means. Each module here exposes `check(config) -> Iterable[Problem]`.

A check also runs on a config that has other errors, so it cannot assume that a name it reads is defined.
"""

import importlib
import pkgutil
from collections.abc import Iterator

from factbus.config.problems import Problem
from factbus.domain.config import Config


def run_checks(config: Config) -> Iterator[Problem]:
    for module in pkgutil.iter_modules(__path__):
        yield from importlib.import_module(f"{__name__}.{module.name}").check(config)
