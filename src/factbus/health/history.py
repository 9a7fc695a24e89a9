"""The last 24 hours of counters. Hours that are over are rolled up, so that one query reads them all."""

from collections.abc import Sequence

from msgspec.structs import replace

from factbus.aws.rollups import Rollups
from factbus.aws.stack import Stack
from factbus.aws.tallies import SYSTEM
from factbus.domain.figures import HOUR, SLOT_MARK, Hours, Tally, shown_hours

_SETTLING_SECONDS = 180  # a count can be written a poll or two after its time
_AGAIN_SECONDS = 600  # an n8n execution can be counted long after its hour


def read_history(stack: Stack, consumers: Sequence[str], now: float) -> dict[str, Hours]:
    """By consumer, and for `SYSTEM`. An hour that is not rolled up is read from the counters themselves."""
    names, shown = [*consumers, SYSTEM], shown_hours(now)
    hours = Rollups(stack.state_table).hours(shown)
    hours |= stack.tallies.read(names, [hour for hour in shown if hour not in hours])
    return {name: {hour: each[name] for hour, each in hours.items() if name in each} for name in names}


def roll_up(stack: Stack, consumers: Sequence[str], now: float, last_time: float) -> float:
    """Does nothing while the roll-up of `last_time` is good. Returns the time of the one that stands."""
    running = int((now - _SETTLING_SECONDS) // HOUR)
    if now - last_time < _AGAIN_SECONDS and (last_time - _SETTLING_SECONDS) // HOUR == running:
        return last_time
    rollups, over = Rollups(stack.state_table), range(shown_hours(now)[0], running)
    stored = rollups.hours(over)
    for hour, tallies in stack.tallies.read([*consumers, SYSTEM], over).items():
        kept = tallies if hour == over[-1] else {name: _without_slots(each) for name, each in tallies.items()}
        if stored.get(hour) != kept:
            rollups.put_hour(hour, kept)
    return now


def _without_slots(tally: Tally) -> Tally:
    """No alert's window reaches further back than an hour."""
    counts = {name: n for name, n in tally.counts.items() if not name.startswith(SLOT_MARK)}
    return replace(tally, counts=counts)
