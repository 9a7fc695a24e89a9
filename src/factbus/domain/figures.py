"""What a delivery's change adds to its consumer's counters, and what those counters add up to."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from factbus.domain.alert_types import ALERT_EVENTS
from factbus.domain.decision import Record
from factbus.domain.delivery import Delivery

HOUR = 3600
HOURS_SHOWN = 24
BUCKETS_PER_DOUBLING = 4
SLOT_MARK = "@"
"""Leads the name of a counter that covers five minutes of its hour."""
_SLOT = 300
_DURATION = "duration."


class Tally(Record, frozen=True):
    """One hour's counters."""

    counts: dict[str, int] = {}  # noqa: RUF012 - msgspec copies it
    last_status: str | None = None
    last_at: float | None = None


Hours = Mapping[int, Tally]
"""By the hour since the epoch."""


class Recent(NamedTuple):
    """How the last minutes' deliveries ended. Alerts go by this, as a day's average would hide an outage."""

    completed: int = 0
    dead: int = 0
    redeemed: int = 0
    """Completed by a replay, which makes up for a death."""
    met: int = 0
    late: int = 0
    unconfirmed: int = 0


def duration_bucket(milliseconds: float) -> int:
    """Bucket n holds durations up to 2 ** (n / 4) ms, so a percentile is right to within a fifth."""
    return max(0, math.ceil(math.log2(max(milliseconds, 1)) * BUCKETS_PER_DOUBLING))


def counts_of(before: Delivery, after: Delivery) -> Counter[str]:
    counts: Counter[str] = Counter()
    if after.delivered_at and not before.delivered_at:
        counts["delivered"] += 1
    if not before.is_open or after.ended_at is None:
        return counts
    counts[after.state] += 1
    if after.state == "completed":
        milliseconds = round((after.steps[-1].seconds or 0) * 1000)
        counts["duration_ms"] += milliseconds
        counts[f"{_DURATION}{duration_bucket(milliseconds)}"] += 1
        if after.round:
            counts["redeemed"] += 1
    if after.sla_seconds and after.state in ("completed", "dead"):
        met = after.state == "completed" and after.ended_at - after.accepted_at <= after.sla_seconds
        counts["sla_met" if met else "sla_missed"] += 1
        if after.state == "dead":
            counts["sla_died"] += 1
    if after.name in ALERT_EVENTS:
        # An alert's own delivery must not raise or clear an alert, or a failing channel would loop.
        counts.update({f"alert.{field}": n for field, n in _recent(counts)._asdict().items() if n})
    return counts


def slot_counts(counts: Mapping[str, int], now: float) -> dict[str, int]:
    """The counters that `recent` reads. Their names are short, so that an hour's row stays near 1 KB."""
    slot = int(now % HOUR // _SLOT)
    return {_slot_name(slot, field): n for field, n in _recent(Counter(counts))._asdict().items() if n}


def recent(hours: Hours, now: float, window: float) -> Recent:
    """From the start of the five minutes in which the window begins."""
    sums = dict.fromkeys(Recent._fields, 0)
    for slot in range(int((now - window) // _SLOT), int(now // _SLOT) + 2):  # a writer's clock may be ahead
        hour, within = divmod(slot, HOUR // _SLOT)
        if hour in hours:
            for field in sums:
                sums[field] += hours[hour].counts.get(_slot_name(within, field), 0)
    return Recent(**sums)


def shown_hours(now: float) -> range:
    return range(int(now // HOUR) - HOURS_SHOWN + 1, int(now // HOUR) + 1)


def added(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: dict[str, int] = {}
    for each in counts:
        for name, number in each.items():
            total[name] = total.get(name, 0) + number
    return Counter(total)


def share(part: int, rest: int) -> float | None:
    """None where there is nothing to judge by."""
    return part / (part + rest) if part + rest else None


def average_seconds(counts: Mapping[str, int]) -> float | None:
    timed = sum(_durations(counts).values())
    return round(counts.get("duration_ms", 0) / timed / 1000, 3) if timed else None


def p95_seconds(counts: Mapping[str, int]) -> float | None:
    """The upper edge of the bucket that holds it: never too low, and at most 19% too high."""
    durations = _durations(counts)
    left = math.ceil(sum(durations.values()) * 95 / 100)
    for bucket in sorted(durations):
        left -= durations[bucket]
        if left <= 0:
            edge = 2 ** (bucket / BUCKETS_PER_DOUBLING)
            return round(min(edge, counts.get("duration_ms", edge)) / 1000, 3)
    return None


def _durations(counts: Mapping[str, int]) -> dict[int, int]:
    buckets = {name.removeprefix(_DURATION): n for name, n in counts.items() if name.startswith(_DURATION)}
    return {int(bucket): n for bucket, n in buckets.items() if bucket.isdecimal() and len(bucket) <= 3}


def _recent(counts: Counter[str]) -> Recent:
    every = Recent(
        completed=counts["completed"],
        dead=counts["dead"],
        redeemed=counts["redeemed"],
        met=counts["sla_met"],
        # A death misses its SLA too, but has an alert of its own.
        late=min(counts["sla_missed"] - counts["sla_died"], counts["completed"] - counts["sla_met"]),
        unconfirmed=counts["unconfirmed"],
    )
    return Recent(*(n - counts[f"alert.{field}"] for field, n in every._asdict().items()))


def _slot_name(slot: int, field: str) -> str:
    return f"{SLOT_MARK}{slot:x}{field[0]}"
