"""Runs the commands that hooks call without importing Typer, which alone would spend their time.

Such a command leaves its annotations unevaluated, so its one signature serves here and in Typer.
Anything but an ordinary call (`--help`, a typo, a missing argument) is left to Typer.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FunctionType

QUICK_COMMANDS = ("emit", "hook")


def parse(command: FunctionType, words: list[str]) -> tuple[list[object], dict[str, object]] | None:
    """The call that `words` spell, or None. Options are the keyword-only parameters."""
    defaults = command.__kwdefaults__ or {}
    names = {"--" + name.removeprefix("as_").replace("_", "-"): name for name in defaults}
    arguments: list[str] = []
    options: dict[str, object] = {}
    remaining = iter(words)
    for word in remaining:
        flag, has_value, text = word.partition("=")
        if word == "-" or not word.startswith("-"):
            arguments.append(word)
        elif flag not in names:
            return None
        elif defaults[names[flag]] is False:
            if has_value:
                return None
            options[names[flag]] = True
        elif (value := text if has_value else next(remaining, None)) is None:
            return None
        elif "[int" not in command.__annotations__[names[flag]]:
            options[names[flag]] = value
        elif value.isdecimal():
            options[names[flag]] = int(value)
        else:
            return None
    # The first argument is required. A second parameter, if there is one, takes the rest.
    if not arguments or (len(arguments) > 1 and command.__code__.co_argcount == 1):
        return None
    positional: list[object] = [arguments[0], arguments[1:]]
    return positional[: command.__code__.co_argcount], options


def supply_annotation_names(command: FunctionType) -> None:
    """Gives a quick command's module the imports that it put off, for Typer to evaluate its annotations."""
    from typing import Annotated

    import typer

    from factbus.cli import options

    command.__globals__.update(Annotated=Annotated, typer=typer, options=options)
