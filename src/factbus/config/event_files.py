"""Reads events from a file: envelopes or PutEvents entries, alone, in a list or as JSON Lines."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factbus.domain import jsontext
from factbus.errors import FactbusError

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")  # files that were joined keep their byte order marks
_LABELS = ("Source", "DetailType", "EventBusName")
_SYNTAX_ADVICE = "JSON has straight double quotes, and no comment, Markdown fence or trailing comma"


def _refuse_constant(word: str) -> None:
    raise jsontext.JsonError(f"not valid JSON: {word} is not a number; write null, or leave the field out")


_BOUNDARIES = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_refuse_constant)


class EventFileError(FactbusError):
    """The file as a whole cannot be read."""


@dataclass(frozen=True)
class EventInFile:
    file: str
    line: int
    """Where the JSON document that holds it starts."""
    position: int
    """Among the file's events, from 1."""
    detail: Any
    """Decoded, and not yet validated. An entry's `Detail` that is not JSON stays text."""
    source: str | None = None
    detail_type: str | None = None
    bus: str | None = None

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line} (event {self.position})"


def read_events(path: Path | str) -> list[EventInFile]:
    """`-` is standard input."""
    piped = str(path) == "-"
    name = "standard input" if piped else str(path)
    content = sys.stdin.buffer.read() if piped else Path(path).read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise EventFileError(f"{name}:{line}: not UTF-8 text; save the file as UTF-8") from None
    events: list[EventInFile] = []
    for line, document in _documents(name, text):
        if isinstance(document, dict) and "Entries" in document:
            document = document["Entries"]
        for item in document if isinstance(document, list) else [document]:
            events.append(EventInFile(name, line, len(events) + 1, *_unwrapped(item)))
    if not events:
        raise EventFileError(f"{name} holds no event; give a JSON object, a list of them, or JSON Lines")
    return events


def _documents(name: str, text: str) -> Iterator[tuple[int, Any]]:
    line, counted, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            _, end = _BOUNDARIES.raw_decode(text, start)
            yield line, jsontext.loads(text[start:end])
        except json.JSONDecodeError as error:
            raise EventFileError(
                f"{name}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}; {_SYNTAX_ADVICE}"
            ) from None
        except RecursionError:
            raise EventFileError(f"{name}:{line}: JSON is nested too deeply") from None
        except jsontext.JsonError as error:
            raise EventFileError(f"{name}:{line}: {error}") from None


def _unwrapped(item: Any) -> tuple[Any, ...]:
    if not isinstance(item, dict) or "Detail" not in item:
        return (item,)
    labels = [None if item.get(key) is None else str(item[key]) for key in _LABELS]
    try:
        detail = jsontext.loads(item["Detail"]) if isinstance(item["Detail"], str) else item["Detail"]
    except jsontext.JsonError:
        detail = item["Detail"]
    return (detail, *labels)
