"""Imports an agent's handler."""

import importlib
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from typing import Any

from factbus.errors import FactbusError

Handler = Callable[[Any], Any]


class HandlerError(FactbusError):
    """An agent's handler cannot be used."""


def load_handler(spec: str, folder: Path | None = None) -> Handler:
    """`spec` is `module:function`. The module is in `folder`, or else installed."""
    module_name, _, path = spec.partition(":")
    top, homes = module_name.partition(".")[0], [str(folder.resolve())] if folder else []
    sys.path[:0] = [home for home in homes if home not in sys.path]
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            where = f"in {folder} or installed" if folder else "installed"
            raise HandlerError(
                f"{spec}: no module {module_name} is {where}; set `code` to its folder"
            ) from None
        raise HandlerError(f"{spec}: importing it raised {type(error).__name__}: {error}") from error
    local, loaded = PathFinder.find_spec(top, homes), getattr(sys.modules[top], "__file__", None)
    if local and local.origin and local.origin != loaded:
        raise HandlerError(f"{spec}: the name {top} is taken by {loaded or 'Python'}; rename {local.origin}")
    try:
        handler: Handler = attrgetter(path)(module)
    except AttributeError:
        raise HandlerError(f"{spec}: {module_name} has no {path}") from None
    try:
        inspect.signature(handler).bind("event")
    except TypeError:
        raise HandlerError(f"{spec}: must be a function of one argument, the event") from None
    if inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler):
        raise HandlerError(f"{spec}: is a generator, so calling it would run nothing; return the result")
    return handler
