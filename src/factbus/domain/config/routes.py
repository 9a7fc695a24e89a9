"""routing-rules.yaml: which events go to which consumers."""

from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import Field, field_validator

from factbus.domain import limits
from factbus.domain.config.fields import ConsumerName, Duration, Many, Prose, Section
from factbus.domain.decision import Priority
from factbus.domain.event import SYSTEM_CATEGORY


def glob_matches(glob: str, event_name: str) -> bool:
    """Only a glob that spells out `system.` matches the stack's own events."""
    system = f"{SYSTEM_CATEGORY}."
    if event_name.startswith(system) and not glob.startswith(system):
        return False
    return fnmatchcase(event_name, glob) if "*" in glob or "?" in glob or "[" in glob else glob == event_name


def _with_lists(pattern: Any) -> Any:
    """`severity: critical` stands for `severity: [critical]`. A key with no value is left to be refused."""
    if not isinstance(pattern, dict):
        return pattern if pattern is None or isinstance(pattern, list) else [pattern]
    return {
        key: list(map(_with_lists, item)) if key == "$or" and isinstance(item, list) else _with_lists(item)
        for key, item in pattern.items()
    }


class Match(Section):
    events: Annotated[Many[str], Field(min_length=1)]
    payload: dict[str, Any] | None = None
    source: Many[Any] = ()
    version: Many[Any] = ()

    @field_validator("payload")
    @classmethod
    def _one_value_is_a_list(cls, payload: dict[str, Any] | None) -> Any:
        return _with_lists(payload)

    def covers(self, event_name: str) -> bool:
        return any(glob_matches(glob, event_name) for glob in self.events)

    def filter(self) -> dict[str, Any]:
        """The pattern that the event's detail must also match. Empty if the type is enough."""
        parts = {"source": list(self.source), "version": list(self.version), "payload": self.payload}
        return {field: pattern for field, pattern in parts.items() if pattern}


class Retry(Section):
    attempts: Annotated[int, Field(ge=1, le=limits.ATTEMPTS)] = 3
    backoff_seconds: Annotated[float, Field(ge=0, le=3600)] = 10.0


class Route(Section):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
    description: Prose = ""
    match: Match
    to: Many[ConsumerName]
    priority: Priority = "normal"
    retry: Retry | None = None
    scrub: Many[str] = ()
    order: int | None = None
    stop: bool = False
    sla_seconds: Duration | None = None
