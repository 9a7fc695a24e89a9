"""Lists and follows facts."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from factbus.aws.stack import Stack
from factbus.domain.fact import Fact
from factbus.domain.own_events import routing_record

_LATE_SECONDS = 40  # a fact can commit this long after its time was taken, and the index lags besides
_POLL_SECONDS = 1


def describe_fact(stack: Stack, fact: Fact, *, with_payload: bool = False) -> dict[str, Any]:
    """A line of the routing log."""
    record = routing_record(fact)
    return record | {"payload": stack.facts.whole_event(fact).payload} if with_payload else record


def follow(stack: Stack, since: float, types: Sequence[str] = ()) -> Iterator[Fact]:
    """Every fact from then on, once each, until the caller stops."""
    seen: dict[str, float] = {}
    while True:
        polled_at = stack.now()
        for fact in stack.facts.between(since, None, types=types, skip=seen):
            if fact.recorded_at >= polled_at - _LATE_SECONDS:
                seen[fact.key] = fact.recorded_at
            yield fact
        since = max(since, polled_at - _LATE_SECONDS)
        seen = {key: at for key, at in seen.items() if at >= since}
        time.sleep(_POLL_SECONDS)
