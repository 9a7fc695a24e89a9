"""What is known of one consumer at a moment: the input of its health and its alerts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from factbus.domain.config.agent import AgentConsumer
from factbus.domain.config.alerts import Thresholds
from factbus.domain.config.consumer import Consumer
from factbus.domain.decision import Record
from factbus.domain.figures import Hours, Recent, recent
from factbus.domain.gate import Gate

WORKER_SILENT_SECONDS = 120


class Tolerance(NamedTuple):
    """Thresholds with nothing left out."""

    enabled: bool = True
    window: float = 900
    failure_rate: float = 0.1
    min_failures: int = 1
    sla_compliance: float = 0.95
    dead_letters: int = 1

    @classmethod
    def of(cls, *layers: Thresholds) -> Self:
        """A later layer wins."""
        given = ((name, getattr(layer, name)) for layer in layers for name in cls._fields)
        return cls(**{name: value for name, value in given if value is not None})


class Count(Record, frozen=True):
    number: int = 0
    at_least: bool = False
    """The counting stopped at its bound."""

    def __str__(self) -> str:
        return f"{'at least ' * self.at_least}{self.number:,}"


class Backlog(Record, frozen=True):
    open: Count = Count()
    overdue: Count = Count()
    """Open, and already past their SLA."""
    overdue_alerts: int = 0
    """Those of the overdue that carry an alert."""
    waiting_since: float | None = None
    """Of those that are neither being tried nor acknowledged."""
    unreachable_for: float = 0
    """The longest that one, other than an alert, has called again and again without reaching its consumer."""


class Activity(Record, frozen=True):
    at: float
    status: str | None = None
    """None for a consumer that has had no work since `at`, when it was first watched."""


@dataclass(frozen=True)
class Vitals:
    name: str
    consumer: Consumer
    tolerance: Tolerance
    now: float
    last: Activity
    hours: Hours = field(default_factory=dict)
    gate: Gate = field(default_factory=Gate)
    backlog: Backlog = field(default_factory=Backlog)
    backlog_at: float = 0
    dead_letters: Count = field(default_factory=Count)
    worker_seen_at: float | None = None

    @cached_property
    def recent(self) -> Recent:
        return recent(self.hours, self.now, self.tolerance.window)

    @property
    def worker_ready(self) -> bool | None:
        """None for a consumer that needs no worker."""
        if not needs_worker(self.consumer):
            return None
        return self.worker_seen_at is not None and self.now - self.worker_seen_at <= WORKER_SILENT_SECONDS

    @property
    def stranded(self) -> bool:
        """Work has been waiting for a worker that is not there. An idle one may be off."""
        since = self.backlog.waiting_since
        waited = since is not None and self.now - since > WORKER_SILENT_SECONDS
        return self.worker_ready is False and waited and not self.gate.paused


def needs_worker(consumer: Consumer) -> bool:
    return consumer.pulled and not (isinstance(consumer, AgentConsumer) and consumer.runs_as_lambda)


def span_text(seconds: float) -> str:
    """A length of time as people say it."""
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f} ms"
    if seconds < 10:
        return f"{round(seconds, 1):g} s"
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
