"""The routing decision that is stored with every fact."""

from typing import Literal

import msgspec

Priority = Literal["high", "normal"]


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Base of what is stored as JSON. Defaults are left out, so changing one changes the format."""


class RetryPolicy(Record, frozen=True):
    attempts: int = 3
    backoff_seconds: float = 10.0


class Chosen(Record, frozen=True):
    """A consumer that gets the event, with what all of its matching routes add up to."""

    consumer: str
    priority: Priority = "normal"
    retry: RetryPolicy = RetryPolicy()
    scrub: tuple[str, ...] = ()
    """Empty for a privileged consumer."""
    sla_seconds: float | None = None


class Withheld(Record, frozen=True):
    consumer: str
    reason: str


class Restrictions(Record, frozen=True):
    """What an event passes on to the outcome events that it causes."""

    clearance: tuple[str, ...] = ()
    """Categories that a consumer must be cleared for."""
    scrub: tuple[str, ...] = ()
    """Every path that a matching route scrubs."""


class Decision(Record, frozen=True):
    config_version: str
    routes: tuple[str, ...] = ()
    chosen: tuple[Chosen, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    restrictions: Restrictions = Restrictions()
    audit: str | None = None
    """The consumer that gets a payload-free record of this decision."""
