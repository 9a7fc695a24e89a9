"""An incident, and the lines of its timeline."""

import hashlib
from typing import Literal

from factbus.domain.config.incidents import IncidentSettings
from factbus.domain.decision import Record

CATEGORY = "incident"
CRITICAL = 5
KEY_PATTERN = r"[0-9a-f]{32}"
IncidentState = Literal["open", "resolved", "dismissed"]
STATES: tuple[IncidentState, ...] = ("open", "resolved", "dismissed")


def incident_key(name: str) -> str:
    """Stands for the name in keys and messages, which must hold no event text."""
    return hashlib.sha256(name.encode()).hexdigest()[:32]


class Cause(Record, frozen=True):
    """The event that last moved an incident on. A request names it as its cause."""

    event_id: str
    correlation_id: str
    hops: int = 0


class Request(Record, frozen=True):
    id: str
    revision: int
    owner: str
    expires_at: float


class Incident(Record, frozen=True):
    name: str
    first_seen_at: float
    state: IncidentState = "open"
    severity: int = 0
    """The highest since it was last opened or downgraded."""
    peak_severity: int = 0
    requests: int = 0
    request: Request | None = None
    """The latest."""
    examined_revision: int = 0
    waiting_since: float | None = None
    """Since when it has had a change that no request covers."""
    urgent: bool = False

    # An ordinary observation changes only these four, and in a way that commutes with any other.
    revision: int = 0
    """Counts the observations, and the transitions that took effect."""
    observations: int = 0
    changed_at: float = 0
    cause: Cause | None = None

    stamp: str = ""
    """Changes whenever any but those four do. A write succeeds only against the stamp that it read."""

    @property
    def key(self) -> str:
        return incident_key(self.name)

    def request_due(self, settings: IncidentSettings) -> float | None:
        if self.waiting_since is None:
            return None
        if self.urgent:
            return 0
        return min(self.changed_at + settings.debounce, self.waiting_since + settings.max_wait)

    def needs_request(self, now: float) -> bool:
        if self.state != "open":
            return False
        if self.request is None or self.request.revision < self.revision:
            return True
        return self.examined_revision < self.revision and self.request.expires_at <= now


class Entry(Record, frozen=True):
    """What one fact did to its incident."""

    at: float
    what: str
    event_id: str
    source: str
    correlation_id: str
    note: str
    stale: bool = False
    severity: int | None = None
    revision: int | None = None
    """The one that the event names."""
    text: str | None = None
    """A transition's reason, or the summary of evidence."""
    request: Request | None = None
