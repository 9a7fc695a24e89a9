"""The overview, as `factbus status --json`, the API and the dashboard show it.

Times are ISO 8601, and durations are seconds. A rate is 0 to 1, or null where there is nothing to judge by.
"""

import msgspec

from factbus.domain.alert_types import Trouble
from factbus.domain.symptoms import Health


class View(msgspec.Struct, frozen=True, kw_only=True):
    """Unlike what is stored, it leaves no field out."""


class ConsumerSeries(View, frozen=True):
    """One value for each of `Overview.hours`."""

    completed: list[int]
    failed: list[int]
    unconfirmed: list[int]
    sla_missed: list[int]
    avg_seconds: list[float | None]


class SystemSeries(View, frozen=True):
    events: list[int]
    duplicates: list[int]
    rejections: list[int]
    completed: list[int]
    failed: list[int]


class ConsumerFigures(View, frozen=True):
    name: str
    type: str
    description: str
    health: Health
    reasons: list[str]
    success_rate: float | None
    delivered: int
    completed: int
    failed: int
    unconfirmed: int
    shadowed: int
    expired: int
    avg_seconds: float | None
    p95_seconds: float | None
    sla_seconds: float | None
    sla_compliance: float | None
    sla_violations: int
    """With the overdue."""
    overdue: int
    overdue_at_least: bool
    backlog: int
    backlog_at_least: bool
    backlog_as_of: str
    dlq_depth: int
    dlq_depth_at_least: bool
    last_status: str | None
    last_at: str | None
    paused: bool
    circuit_open: bool
    worker_ready: bool | None
    """Null for a consumer that needs no worker."""
    worker_seen_at: str | None
    series: ConsumerSeries


class Totals(View, frozen=True):
    events: int
    events_by_category: dict[str, int]
    duplicates: int
    rejections: int
    conflicts: int
    unrouted: int
    success_rate: float | None
    delivered: int
    completed: int
    failed: int
    unconfirmed: int
    backlog: int
    backlog_at_least: bool
    dead_letters: int
    dead_letters_at_least: bool
    dead_letters_by_kind: dict[str, int]
    open_incidents: int
    consumers_by_health: dict[Health, int]


class OpenAlert(View, frozen=True):
    episode: str
    event: str
    trouble: Trouble
    consumer: str | None
    since: str
    summary: str


class Heartbeat(View, frozen=True):
    ok: bool
    last_at: str | None
    silent_seconds: float
    """Since the last one or, if none has come yet, since the deploy."""


class Overview(View, frozen=True):
    stage: str
    at: str
    health: Health
    """Of the whole stack: failing, degraded or healthy."""
    heartbeat: Heartbeat
    alerts: list[OpenAlert]
    totals: Totals
    consumers: list[ConsumerFigures]
    """The worst first."""
    hours: list[str]
    """When each hour of the figures begins. The last is still running."""
    series: SystemSeries
