"""What a delivery's change adds to its consumer's counters."""

import math
from collections import Counter

from factbus.domain.delivery import Delivery

BUCKETS_PER_DOUBLING = 4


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
        counts[f"duration.{duration_bucket(milliseconds)}"] += 1
    if after.sla_seconds and after.state in ("completed", "dead"):
        met = after.state == "completed" and after.ended_at - after.accepted_at <= after.sla_seconds
        counts["sla_met" if met else "sla_missed"] += 1
    return counts
