"""Takes every consumer's vitals, in a number of calls that does not grow with the facts."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from factbus.aws.all_of import all_of
from factbus.aws.presence import Presence
from factbus.aws.rollups import Review
from factbus.aws.stack import Stack
from factbus.aws.tallies import SYSTEM
from factbus.domain.config import Config
from factbus.domain.episodes import Subject
from factbus.domain.figures import Hours
from factbus.domain.gate import Gate
from factbus.domain.overview import Heartbeat
from factbus.domain.symptoms import Symptom, dead_letter_symptom, symptoms_of
from factbus.domain.vitals import Activity, Backlog, Tolerance, Vitals, needs_worker
from factbus.health.backlogs import MOST_EXAMINED, read_backlog
from factbus.health.history import read_history
from factbus.health.letter_counts import LetterCounts, count_letters
from factbus.health.pulse import read_pulse

LIVE_BACKLOGS = 8
"""A backlog takes four queries, so a quick reading counts only so many afresh."""
_STALE_REVIEW_SECONDS = 180


class Readings(NamedTuple):
    now: float
    config: Config
    vitals: list[Vitals]
    system: Hours
    letters: LetterCounts
    heartbeat: Heartbeat

    def symptoms(self) -> dict[Subject, Symptom]:
        """Of all whose alerts are on."""
        found: dict[Subject, Symptom] = {
            (each.name, trouble): symptom
            for each in self.vitals
            if each.tolerance.enabled
            for trouble, symptom in symptoms_of(each).items()
        }
        if (tolerance := Tolerance.of(self.config.settings.alerts)).enabled:
            found[None, "dead_letters"] = dead_letter_symptom(self.letters.of_intake, tolerance)
        return found


def take_readings(stack: Stack, config: Config, review: Review, *, thorough: bool) -> Readings:
    now, names = stack.now(), list(config.consumers)
    thorough = thorough or now - review.at > _STALE_REVIEW_SECONDS
    on_workers = [name for name, consumer in config.consumers.items() if needs_worker(consumer)]
    with ThreadPoolExecutor(4) as pool:
        letters = pool.submit(count_letters, stack, config, now, None if thorough else review.dead_letters)
        gates = pool.submit(stack.gates.get_many, names)
        seen = pool.submit(Presence(stack.state_table).last_seen, on_workers)
        heartbeat = pool.submit(read_pulse, stack)
        history = read_history(stack, names, now)
        activity = {name: _activity(history[name], review.activity.get(name), now) for name in names}
        counted = [name for name in names if config.consumers[name].takes_deliveries]
        if not thorough:
            counted = _likeliest_changed(counted, config, review, gates.result(), activity)
        backlogs = {name: review.backlogs.get(name, Backlog()) for name in names}
        fresh = all_of(lambda name: read_backlog(stack, config, name, now, backlogs[name]), counted)
        backlogs |= zip(counted, fresh, strict=True)
    vitals = [
        Vitals(
            name=name,
            consumer=consumer,
            tolerance=Tolerance.of(config.settings.alerts, consumer.alerts),
            now=now,
            last=activity[name],
            hours=history[name],
            gate=gates.result()[name],
            backlog=backlogs[name],
            backlog_at=now if thorough or name in counted else review.at,
            dead_letters=letters.result().by_consumer[name],
            worker_seen_at=seen.result().get(name),
        )
        for name, consumer in config.consumers.items()
    ]
    return Readings(now, config, vitals, history[SYSTEM], letters.result(), heartbeat.result())


def _activity(hours: Hours, earlier: Activity | None, now: float) -> Activity:
    for hour in sorted(hours, reverse=True):
        if at := hours[hour].last_at:
            return Activity(at, hours[hour].last_status)
    return earlier or Activity(now)


def _likeliest_changed(
    names: list[str],
    config: Config,
    review: Review,
    gates: Mapping[str, Gate],
    activity: Mapping[str, Activity],
) -> list[str]:
    """A backlog grows without a trace in the counters only where no one takes from it."""

    def likelihood(name: str) -> tuple[bool, bool, bool, float]:
        last, had = activity[name], name in review.backlogs
        worked = last.status is not None and last.at >= review.at
        unsettled = worked and (had or last.status not in ("completed", "unconfirmed"))
        return unsettled, had or gates[name].holds, config.consumers[name].pulled, last.at

    chosen, room = [], LIVE_BACKLOGS
    for name in sorted(names, key=likelihood, reverse=True):
        if room > 0:
            chosen.append(name)
            room -= 1 + review.backlogs.get(name, Backlog()).open.number // MOST_EXAMINED
    return chosen
