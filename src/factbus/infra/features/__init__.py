"""Optional parts of the stack, one module each.

A module exposes `construct`, a class that takes `(scope, id, parts)`, and is found by itself. Its name
is part of its resources' logical ids. Modules are built by their `ORDER` (0 unless set), then by name.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator

from constructs import Construct

from factbus.infra.parts import Parts


def features() -> Iterator[tuple[str, Callable[[Construct, str, Parts], Construct]]]:
    names = sorted(found.name for found in pkgutil.iter_modules(__path__))
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    for name in sorted(names, key=lambda name: getattr(modules[name], "ORDER", 0)):
        yield name.title().replace("_", ""), modules[name].construct
