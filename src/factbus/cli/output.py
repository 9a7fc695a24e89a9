"""Prints reports. Event text stays text: it is never read as markup, and cannot steer the terminal."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from factbus.domain import jsontext

console = Console(markup=False, highlight=False, emoji=False)
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STEERING_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def plain(value: object) -> str:
    """Text that is safe on one line of a terminal."""
    return "" if value is None else _STEERING.sub(_escape, str(value))


def print_json(document: Any, *, indent: int = 2) -> None:
    """With `indent=-1`, one line of JSON Lines."""
    text = msgspec.json.format(jsontext.dumps(document), indent=indent).decode()
    sys.stdout.write(_STEERING_IN_JSON.sub(_escape, text) + "\n")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A cell that is a `Text` keeps its style, so pass its content through `plain` first."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(plain(cell)) for cell in row))
    # Into a pipe, a row stays on one line.
    (console if console.is_terminal else Console(width=10_000)).print(table)
