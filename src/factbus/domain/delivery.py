"""One fact on its way to one consumer: the row that is the truth about it."""

import re
from typing import Literal, NamedTuple, Self

from factbus.domain.decision import Priority, Record, RetryPolicy
from factbus.errors import FactbusError

State = Literal[
    "waiting", "running", "acknowledged", "completed", "unconfirmed", "shadowed", "expired", "dead"
]
OPEN_STATES = ("waiting", "running", "acknowledged")
_KEEP_MARGIN = 18 * 3600  # three times as long as the sweep may leave a delivery unseen


class DeliveryKey(NamedTuple):
    """As text, this is the `webhook-id` of every attempt and replay."""

    fact: str
    consumer: str
    audit: bool = False
    """It carries the fact's routing decision, and not its event."""

    def __str__(self) -> str:
        return f"{'aud' if self.audit else 'dlv'}_{self.fact}_{self.consumer}"

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(dlv|aud)_([0-9a-f]{40})_([\w-]{1,48})", text, re.ASCII)
        if not found:
            raise FactbusError("not a delivery key: use the value of the call's webhook-id header")
        return cls(found[2], found[3], found[1] == "aud")


class Step(Record, frozen=True):
    """One line of a delivery's trace."""

    at: float
    what: str
    detail: str = ""
    seconds: float | None = None


class Delivery(Record, frozen=True):
    key: DeliveryKey
    name: str
    correlation_id: str
    accepted_at: float
    give_up_at: float
    kept_until: float
    """Its fact is known to be kept at least this long."""
    state: State = "waiting"
    revision: str = ""
    """Changes with every write, which succeeds only against the revision that it read."""
    priority: Priority = "normal"
    retry: RetryPolicy = RetryPolicy()
    sla_seconds: float | None = None
    wants_outcome: bool = False

    due: float | None = None
    """From when the sweep looks at it. None once nothing is left to do."""
    not_before: float = 0
    """The end of its backoff or, while it runs, of its lease."""
    round: int = 0
    """How often it has been replayed."""
    leases: int = 0
    attempts: int = 0
    waits: int = 0
    lapses: int = 0
    rings: int = 0

    started_at: float | None = None
    delivered_at: float | None = None
    processed_at: float | None = None
    completed_at: float | None = None
    ended_at: float | None = None
    first_failed_at: float | None = None
    execution_id: str | None = None
    result: str | None = None
    reason: str | None = None
    steps: tuple[Step, ...] = ()

    @property
    def consumer(self) -> str:
        return self.key.consumer

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES

    @property
    def needs_wrap_up(self) -> bool:
        """It has ended, and its dead letter or its outcome event is still to be made."""
        return not self.is_open and self.due is not None

    def being_tried(self, now: float) -> bool:
        return self.state == "running" and self.not_before > now

    def fact_expires_soon(self, now: float) -> bool:
        return self.kept_until - now < _KEEP_MARGIN

    def same_try(self, other: Self) -> bool:
        return (self.round, self.leases, self.state) == (other.round, other.leases, other.state)
