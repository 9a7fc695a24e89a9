"""Examines a running stack. Each module of `checks` exposes `check(exam)`, and is found by itself."""

import importlib
import pkgutil
from collections.abc import Iterable
from typing import Literal, NamedTuple

from factbus.aws.concurrently import concurrently
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.domain.config import Config
from factbus.operations.doctor import checks


class Exam(NamedTuple):
    stack: Stack
    live: Live
    folder: Config | None
    """The config folder on this machine, if there is one."""
    patience: float
    """Seconds to wait for anything that has to travel."""


class Diagnosis(NamedTuple):
    level: Literal["ok", "warning", "error"]
    message: str
    """For a warning or an error, it says what to do."""


def examine(exam: Exam) -> dict[str, list[Diagnosis]]:
    """By check. One that cannot run is an error of its own, and stops no other."""
    names = [module.name for module in pkgutil.iter_modules(checks.__path__)]
    modules = [importlib.import_module(f"{checks.__name__}.{name}") for name in names]
    results: Iterable[list[Diagnosis] | Exception] = concurrently(
        lambda each: list(each.check(exam)), modules
    )
    return {
        name: [Diagnosis("error", f"could not be checked: {found}")]
        if isinstance(found, Exception)
        else found
        for name, found in zip(names, results, strict=True)
    }
