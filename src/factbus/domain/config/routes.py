"""routing-rules.yaml: which events go to which consumers."""

from typing import Annotated, Any

from pydantic import Field

from factbus.domain import limits
from factbus.domain.config.fields import ConsumerName, Duration, Many, Section
from factbus.domain.decision import Priority


class Match(Section):
    events: Annotated[Many[str], Field(min_length=1)]
    payload: dict[str, Any] | None = None
    source: Many[Any] = ()
    version: Many[Any] = ()


class Retry(Section):
    attempts: Annotated[int, Field(ge=1, le=limits.ATTEMPTS)] = 3
    backoff_seconds: Annotated[float, Field(ge=0, le=3600)] = 10.0


class Route(Section):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
    description: str = ""
    match: Match
    to: Many[ConsumerName]
    priority: Priority = "normal"
    retry: Retry | None = None
    scrub: Many[str] = ()
    order: int | None = None
    stop: bool = False
    sla_seconds: Duration | None = None
