"""The health of a whole stack. The terminal, the API and the dashboard all show this."""

from collections.abc import Sequence
from typing import get_args

from factbus.aws.rollups import Rollups
from factbus.aws.stack import Stack
from factbus.domain.alert_types import EVENTS
from factbus.domain.episodes import Episode
from factbus.domain.event import timestamp_of
from factbus.domain.figures import HOUR, shown_hours
from factbus.domain.overview import ConsumerFigures, OpenAlert, Overview, Totals
from factbus.domain.symptoms import Health
from factbus.health.readings import Readings, take_readings
from factbus.health.scorecards import consumer_figures, system_series, totals
from factbus.incidents.queries import count_open

__all__ = ["Overview", "overview"]


def overview(stack: Stack, *, thorough: bool = False) -> Overview:
    """Counters, gates and dead letters are always current, and so are the backlogs that are likeliest to
    have changed. The others are the last minute's, unless `thorough` spends four queries on each."""
    review = Rollups(stack.state_table).review()
    readings = take_readings(stack, stack.live_config.get().config, review, thorough=thorough)
    consumers = [
        consumer_figures(vitals, {e.trouble: e.summary for e in review.episodes if e.consumer == vitals.name})
        for vitals in readings.vitals
    ]
    consumers.sort(key=_worst_first)
    summed = totals(readings, consumers, count_open(stack))
    return Overview(
        stage=stack.names.stage,
        at=timestamp_of(readings.now),
        health=_stack_health(readings, summed),
        heartbeat=readings.heartbeat,
        alerts=_open_alerts(review.episodes, readings),
        totals=summed,
        consumers=consumers,
        hours=[timestamp_of(hour * HOUR) for hour in shown_hours(readings.now)],
        series=system_series(readings, consumers),
    )


def _worst_first(each: ConsumerFigures) -> tuple[int, int, float, str]:
    rate = 1 if each.success_rate is None else each.success_rate
    return get_args(Health).index(each.health), -each.dlq_depth, rate, each.name


def _stack_health(readings: Readings, summed: Totals) -> Health:
    if summed.consumers_by_health["failing"] or not readings.heartbeat.ok:
        return "failing"
    return "degraded" if summed.consumers_by_health["degraded"] or summed.dead_letters else "healthy"


def _open_alerts(episodes: Sequence[Episode], readings: Readings) -> list[OpenAlert]:
    """One whose trouble is over is left out at once, though its recovery waits for the next review."""
    symptoms = readings.symptoms() if episodes else {}
    return [
        OpenAlert(
            episode=each.id,
            event=EVENTS[each.trouble][0],
            trouble=each.trouble,
            consumer=each.consumer,
            since=timestamp_of(each.since),
            summary=symptom.summary if symptom.raises else each.summary,
        )
        for each in episodes
        if (symptom := symptoms.get(each.subject)) and not symptom.clears
    ]
