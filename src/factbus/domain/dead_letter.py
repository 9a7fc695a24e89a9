"""What could not be recorded or delivered, kept so that it can be replayed."""

import hashlib
from typing import Literal

from msgspec.structs import replace

from factbus.domain.arrival import Arrival
from factbus.domain.decision import Record

Kind = Literal["exhausted", "rejected", "conflict", "transport"]
Status = Literal["pending", "retrying", "exhausted", "replayed", "discarded"]
OPEN_STATUSES: tuple[Status, ...] = ("pending", "retrying", "exhausted")
CLOSED_STATUSES: tuple[Status, ...] = ("replayed", "discarded")


class DeadLetter(Record, frozen=True):
    id: str
    """For an exhausted delivery, its delivery key."""
    kind: Kind
    reason: str
    first_failed_at: float
    last_failed_at: float
    expires_at: float
    status: Status = "pending"
    """`retrying` while a replay is under way, and `exhausted` when the last one failed too."""
    consumer: str | None = None
    registry: str | None = None
    name: str | None = None
    event_id: str | None = None
    source: str | None = None
    correlation_id: str | None = None
    attempts: int = 0
    round: int = 0
    """How often it has been replayed."""
    queued_round: int | None = None
    """The round whose message is in its SQS dead-letter queue."""
    revision: str = ""

    @property
    def category(self) -> str | None:
        return self.name.partition(".")[0] if self.name else None

    @property
    def replayable(self) -> bool:
        return self.status in ("pending", "exhausted")

    @property
    def wanted_round(self) -> int | None:
        """The round whose message belongs in the queue."""
        return self.round if self.replayable else None

    def handled(self, status: Status) -> "DeadLetter":
        """Replayed or discarded. Its message may be in the queue even if no one lived to note that."""
        queued_round = self.round if self.queued_round is None else self.queued_round
        round_ = self.round + (status != "discarded")
        return replace(self, status=status, round=round_, queued_round=queued_round)


class Contents(Record, frozen=True):
    """The event text of a dead letter. It is stored apart, so that listing reads none."""

    event: str | None = None
    """An exhausted delivery's whole event, unscrubbed."""
    arrival: Arrival | None = None
    """The message that made no fact, as it came."""
    recorded: str | None = None
    """For a conflict, the event that already has the identity."""


class LetterFilter(Record, frozen=True):
    statuses: tuple[Status, ...] = OPEN_STATUSES
    kind: Kind | None = None
    consumer: str | None = None
    category: str | None = None
    since: float | None = None
    until: float | None = None


def arrival_letter_id(bus_id: str, *, transport: bool = False) -> str:
    """Every copy of one bus event gives the same id, and so one dead letter."""
    return f"{'trn' if transport else 'evt'}_{hashlib.sha256(bus_id.encode()).hexdigest()[:24]}"
