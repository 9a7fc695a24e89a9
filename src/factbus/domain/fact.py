"""Facts, and the sightings of events that made none."""

import hashlib
from typing import Literal

from factbus.domain.decision import Decision, Record, Restrictions
from factbus.domain.event import Event

DAY = 86400
ID_HASH_LENGTH = 24


def id_hash(event_id: str) -> str:
    return hashlib.sha256(event_id.encode()).hexdigest()[:ID_HASH_LENGTH]


def fact_key(source: str, event_id: str) -> str:
    """Stands for an identity. It starts with the id's hash, so that an id alone finds its facts."""
    return id_hash(event_id) + hashlib.sha256(f"{source}\n{event_id}".encode()).hexdigest()[:16]


class Fact(Record, frozen=True):
    """An event, recorded once."""

    key: str
    event: Event
    """It always has an id. Read back from the table, a large one carries `$ref`."""
    content: str
    decision: Decision
    bus_id: str
    accepted_at: float
    """When the bus handed the event over. An SLA runs from here."""
    recorded_at: float
    expires_at: float
    hops: int = 0
    inherited: Restrictions = Restrictions()
    note: str | None = None
    """What recording it did besides, such as its effect on an incident."""
    stale: bool = False
    """Its incident had moved on, so it is kept and goes to no consumer."""
    backfilled: tuple[str, ...] = ()
    """Consumers that were sent it later, outside its decision."""


class Sighting(Record, frozen=True):
    """A bus event that ended as something other than a new fact."""

    bus_id: str
    outcome: Literal["duplicate", "conflict", "rejected"]
    at: float
    event_id: str
    source: str | None = None
    name: str | None = None
    correlation_id: str | None = None
    dead_letter: str | None = None
