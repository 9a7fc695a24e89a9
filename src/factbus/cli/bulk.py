"""What commands that change many things share: asking first, and a progress bar."""

import sys
from collections.abc import Iterable
from typing import TypeVar

import typer
from rich.console import Console
from rich.progress import track

from factbus.errors import FactbusError

T = TypeVar("T")


def confirm(question: str, *, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise FactbusError(f"nothing was done: with no terminal to ask {question!r}, pass --yes")
    typer.confirm(question, abort=True, err=True)


def with_progress(items: Iterable[T], total: int, doing: str) -> Iterable[T]:
    console = Console(stderr=True)
    return track(items, doing, total, console=console, transient=True, disable=not console.is_terminal)
