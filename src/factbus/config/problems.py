"""What can be wrong with a config, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from factbus.domain.config import Config
from factbus.errors import FactbusError

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    """What a check yields."""

    path: Place
    """Into the Config, such as ("consumers", name, "url") or ("routes", index or name, "to", 0)."""
    message: str
    suggestion: str = ""
    warning: bool = False
    rests_on: str | None = None
    """Another section of the Config. If its file could not be read, this problem is not reported."""


@dataclass(frozen=True)
class Finding:
    """A problem at its place in a file."""

    file: Path
    line: int
    message: str
    suggestion: str = ""

    def __str__(self) -> str:
        text = f"{self.file}:{self.line}: " + "; ".join(filter(None, [self.message, self.suggestion]))
        return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


@dataclass(frozen=True)
class Report:
    config: Config | None
    """None if there are errors."""
    errors: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()


class ConfigError(FactbusError):
    def __init__(self, summary: str, errors: Iterable[Finding] = ()) -> None:
        self.errors = tuple(errors)
        super().__init__("\n  ".join([summary, *map(str, self.errors)]))
