"""Pages through facts, and reads one by its identity."""

import re
from collections.abc import Sequence

from factbus.aws.stack import Stack
from factbus.domain.event import Event
from factbus.domain.fact import Fact, fact_key
from factbus.errors import FactbusError
from factbus.operations.trace import NotFoundError


def latest_facts(
    stack: Stack,
    span: tuple[float | None, float | None],
    types: Sequence[str],
    limit: int,
    cursor: str | None = None,
) -> tuple[list[Fact], str | None]:
    """A page and the next one's cursor. It runs past `limit` to the end of a millisecond, so none is cut."""
    since, until = span
    if cursor:
        if not re.fullmatch(r"[0-9]{1,12}\.[0-9]{3}", cursor):
            raise FactbusError("that is no cursor: use the one that the last page gave")
        until = float(cursor)
    facts: list[Fact] = []
    for fact in stack.facts.between(since, until, types=types, newest_first=True, page=min(limit + 1, 100)):
        if len(facts) >= limit and fact.recorded_at < facts[-1].recorded_at:
            return facts, f"{fact.recorded_at:.3f}"
        facts.append(fact)
    return facts, None


def recorded_event(stack: Stack, source: str, event_id: str) -> Event:
    """With its whole payload, unscrubbed."""
    fact = stack.facts.get(fact_key(source, event_id))
    if fact is None:
        raise NotFoundError(f"no fact from {source[:80]!r} has the id {event_id[:80]!r}: it may have expired")
    return stack.facts.whole_event(fact)
