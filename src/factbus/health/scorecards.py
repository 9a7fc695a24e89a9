"""Turns readings into the overview's figures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from factbus.domain.alert_types import Trouble
from factbus.domain.event import timestamp_of
from factbus.domain.figures import Hours, added, average_seconds, p95_seconds, share, shown_hours
from factbus.domain.overview import ConsumerFigures, ConsumerSeries, SystemSeries, Totals
from factbus.domain.symptoms import Health, health_of
from factbus.domain.vitals import Vitals
from factbus.health.readings import Readings

_EVENTS = "events."


def consumer_figures(vitals: Vitals, episodes: Mapping[Trouble, str]) -> ConsumerFigures:
    hourly = _hourly(vitals.hours, vitals.now)
    counts, backlog = added(hourly), vitals.backlog
    health, reasons = health_of(vitals, counts, episodes)
    violations = counts["sla_missed"] + backlog.overdue.number
    return ConsumerFigures(
        name=vitals.name,
        type=vitals.consumer.type,
        description=vitals.consumer.description,
        health=health,
        reasons=reasons,
        success_rate=share(counts["completed"], counts["dead"]),
        delivered=counts["delivered"],
        completed=counts["completed"],
        failed=counts["dead"],
        unconfirmed=counts["unconfirmed"],
        shadowed=counts["shadowed"],
        expired=counts["expired"],
        avg_seconds=average_seconds(counts),
        p95_seconds=p95_seconds(counts),
        sla_seconds=vitals.consumer.sla_seconds,
        sla_compliance=share(counts["sla_met"], violations),
        sla_violations=violations,
        overdue=backlog.overdue.number,
        overdue_at_least=backlog.overdue.at_least,
        backlog=backlog.open.number,
        backlog_at_least=backlog.open.at_least,
        backlog_as_of=timestamp_of(vitals.backlog_at),
        dlq_depth=vitals.dead_letters.number,
        dlq_depth_at_least=vitals.dead_letters.at_least,
        last_status=vitals.last.status,
        last_at=timestamp_of(vitals.last.at) if vitals.last.status else None,
        paused=vitals.gate.paused,
        circuit_open=vitals.gate.circuit.is_open,
        worker_ready=vitals.worker_ready,
        worker_seen_at=timestamp_of(vitals.worker_seen_at) if vitals.worker_seen_at else None,
        series=ConsumerSeries(
            completed=_series(hourly, "completed"),
            failed=_series(hourly, "dead"),
            unconfirmed=_series(hourly, "unconfirmed"),
            sla_missed=_series(hourly, "sla_missed"),
            avg_seconds=[
                round(each.get("duration_ms", 0) / each["completed"] / 1000, 3)
                if each.get("completed")
                else None
                for each in hourly
            ],
        ),
    )


def totals(readings: Readings, consumers: Sequence[ConsumerFigures], open_incidents: int) -> Totals:
    counts, letters = added(_hourly(readings.system, readings.now)), readings.letters.by_kind
    by_category = _by_category(counts)
    completed, failed = sum(each.completed for each in consumers), sum(each.failed for each in consumers)
    by_health = Counter(each.health for each in consumers)
    return Totals(
        events=sum(by_category.values()),
        events_by_category=dict(sorted(by_category.items(), key=lambda pair: (-pair[1], pair[0]))),
        duplicates=counts["duplicate"],
        rejections=counts["rejected"],
        conflicts=counts["conflict"],
        unrouted=counts["unrouted"],
        success_rate=share(completed, failed),
        delivered=sum(each.delivered for each in consumers),
        completed=completed,
        failed=failed,
        unconfirmed=sum(each.unconfirmed for each in consumers),
        backlog=sum(each.backlog for each in consumers),
        backlog_at_least=any(each.backlog_at_least for each in consumers),
        dead_letters=sum(each.number for each in letters.values()),
        dead_letters_at_least=any(each.at_least for each in letters.values()),
        dead_letters_by_kind={kind: each.number for kind, each in letters.items()},
        open_incidents=open_incidents,
        consumers_by_health={health: by_health[health] for health in get_args(Health)},
    )


def system_series(readings: Readings, consumers: Sequence[ConsumerFigures]) -> SystemSeries:
    hourly = _hourly(readings.system, readings.now)
    return SystemSeries(
        events=[sum(_by_category(each).values()) for each in hourly],
        duplicates=_series(hourly, "duplicate"),
        rejections=_series(hourly, "rejected"),
        completed=[sum(each.series.completed[at] for each in consumers) for at in range(len(hourly))],
        failed=[sum(each.series.failed[at] for each in consumers) for at in range(len(hourly))],
    )


def _hourly(hours: Hours, now: float) -> list[Mapping[str, int]]:
    return [hours[hour].counts if hour in hours else {} for hour in shown_hours(now)]


def _series(hourly: Sequence[Mapping[str, int]], counter: str) -> list[int]:
    return [counts.get(counter, 0) for counts in hourly]


def _by_category(counts: Mapping[str, int]) -> dict[str, int]:
    return {name.removeprefix(_EVENTS): n for name, n in counts.items() if name.startswith(_EVENTS)}
