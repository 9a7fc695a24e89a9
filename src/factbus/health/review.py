"""Each minute: rolls up the counters, raises and clears alerts, and reports the alarms' metrics."""

from msgspec.structs import replace

from factbus.aws.metrics import report_metrics
from factbus.aws.rollups import Review, Rollups
from factbus.aws.stack import Stack
from factbus.delivery.ringing import publish_own
from factbus.domain.episodes import reviewed
from factbus.health.history import roll_up
from factbus.health.readings import Readings, take_readings

_MOST_UNSENT = 1000  # so that the row still fits after days in which nothing could be sent


def review_health(stack: Stack, deadline: float) -> None:
    """A job of the sweep. Its reads are bounded, so it has nothing to put off at the deadline."""
    rollups, config = Rollups(stack.state_table), stack.live_config.get().config
    earlier = rollups.review()
    rolled_up_at = roll_up(stack, list(config.consumers), stack.now(), earlier.rolled_up_at)
    readings = take_readings(stack, config, earlier, thorough=True)
    _report_metrics(stack, readings)
    episodes, notices = reviewed(earlier.episodes, readings.symptoms(), readings.now)
    review = Review(
        at=readings.now,
        rolled_up_at=rolled_up_at,
        backlogs={each.name: each.backlog for each in readings.vitals if each.backlog.open.number},
        dead_letters={each.name: each.dead_letters for each in readings.vitals if each.dead_letters.number},
        activity={each.name: each.last for each in readings.vitals},
        episodes=tuple(episodes),
        unsent=(*earlier.unsent, *notices)[-_MOST_UNSENT:],
        revision=earlier.revision,
    )
    # Stored first: of two reviews at once only one sends, and after a crash the next sends the same events.
    stored = rollups.put_review(review)
    if stored and stored.unsent:
        publish_own(stack, [notice.event() for notice in stored.unsent])
        rollups.put_review(replace(stored, unsent=()))


def _report_metrics(stack: Stack, readings: Readings) -> None:
    due = [each.backlog.waiting_since for each in readings.vitals if not each.gate.paused]
    report_metrics(
        stack.names.stage,
        readings.now,
        {
            "HeartbeatAgeSeconds": readings.heartbeat.silent_seconds,
            "OldestWaitingSeconds": readings.now - min(filter(None, due), default=readings.now),
            "SilentWorkers": sum(each.stranded for each in readings.vitals),
        },
    )
