"""Keeps event text from becoming a command's option or code, or leading a path out of its folder."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from factbus.domain.templates import PLACEHOLDER, Fields, UnfitEventError, filled_text

_UNSAFE_IN_A_NAME = re.compile(r"^[.~-]|[%/\\\x00-\x1f\x7f]")
_INTERPRETER = re.compile(r"(ba|da|z|k|fi|a)?sh|pwsh|python[\d.]*|node|perl|ruby|php|osascript")
_TAKES_CODE = re.compile(r"-[A-Za-z]*[ceEpr]|--eval|--command|-Command")
_ELSEWHERE = "pass it under `env`, or read it from stdin"


def file_name(template: str, fields: Fields) -> str:
    """Event text is percent-encoded where it could name another folder, or a hidden file."""

    def escape(text: str) -> str:
        return _UNSAFE_IN_A_NAME.sub(lambda found: f"%{ord(found[0]):02X}", text)

    name = filled_text(template, fields, escape)
    if {"", ".", ".."} & set(name.split("/")):
        raise UnfitEventError("path: the event leaves a part of it empty")
    return name


def check_command(command: Sequence[str]) -> None:
    """Raises ValueError for a declaration that would hand the choice of what runs to the event."""
    for at, argument in enumerate(command):
        if not (found := PLACEHOLDER.search(argument)):
            continue
        before = argument[: found.start()]
        if at == 0:
            raise ValueError("the program cannot come from the event")
        if before.startswith("-") and "=" not in before and "--" not in command[:at]:
            raise ValueError("the event could name an option; write --option={{...}}, or two arguments")
        if _is_code(command[:at]):
            raise ValueError(f"the event's text would run as code; {_ELSEWHERE}")


def arguments(command: Sequence[str], fields: Fields) -> list[str]:
    """Each template gives exactly one argument."""
    return [_argument(command, at, fields) for at in range(len(command))]


def without_nul(text: str, where: str) -> str:
    if "\0" in text:
        raise UnfitEventError(f"{where}: the event's text holds a NUL; read it from stdin")
    return text


def _argument(command: Sequence[str], at: int, fields: Fields) -> str:
    template, where = command[at], f"command[{at}]"
    text = without_nul(filled_text(template, fields), where)
    if text.startswith(("-", "+")) and text[0] != template[0] and "--" not in command[:at]:
        raise UnfitEventError(f"{where}: the event's text would be an option; put `--` before it")
    if _ways_out(text) > _ways_out(PLACEHOLDER.sub("x", template)):
        raise UnfitEventError(f"{where}: the event's text would be a path out of the folder; {_ELSEWHERE}")
    return text


def _ways_out(argument: str) -> int:
    path = argument.partition("=")[2] if argument.startswith("--") and "=" in argument else argument
    return path.startswith("/") + path.split("/").count("..")


def _is_code(before: Sequence[str]) -> bool:
    """Whether the next argument is an interpreter's program, as a file or as text."""
    for at, word in enumerate(before):
        if _INTERPRETER.fullmatch(PurePosixPath(word).name):
            rest = before[at + 1 :]
            return all(each.startswith("-") for each in rest) or bool(_TAKES_CODE.fullmatch(rest[-1]))
    return False
