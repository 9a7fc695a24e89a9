"""Records a fact with all that must commit together with it."""

import logging
from collections.abc import Iterator, Sequence

from factbus.aws.concurrently import concurrently
from factbus.aws.facts import Taken
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.aws.table import TRANSACTION_ITEMS
from factbus.domain import incident
from factbus.domain.fact import Fact
from factbus.incidents.changes import record_with_incident
from factbus.ingest.committing import Recording, commit, commit_together, rows_of

__all__ = ["Recording", "record", "record_together"]

_SHARED_TRIES = 2
_log = logging.getLogger(__name__)

_Judged = tuple[Live, Fact]


def record(stack: Stack, live: Live, fact: Fact) -> Recording | Taken:
    """Returns what already has the identity, if anything does."""
    if fact.event.category == incident.CATEGORY:
        return record_with_incident(stack, live, fact)
    return commit(stack, live, fact)


def record_together(stack: Stack, judged: Sequence[_Judged]) -> list[Recording | Taken | None]:
    """Saves calls by sharing transactions. Pass each fact for which it gives None to `record`.

    That is so for all of a transaction that fails, so one fact never holds up another.
    """
    results: list[Recording | Taken | None] = [None] * len(judged)
    if len(judged) < 2:
        return results
    now = stack.now()  # deliveries that are due at one moment can share a message

    def share(group: list[int]) -> None:
        for _ in range(_SHARED_TRIES):  # the second is without those that another copy has just recorded
            if group := [at for at in group if results[at] is None]:
                committed = commit_together(stack, [judged[at] for at in group], now)
                for at, result in zip(group, committed, strict=True):
                    results[at] = result

    for failure in filter(None, concurrently(share, list(_groups([fact for _, fact in judged])))):
        _log.warning("a shared transaction failed, so each fact gets its own", exc_info=failure)
    return results


def _groups(facts: Sequence[Fact]) -> Iterator[list[int]]:
    group: list[int] = []
    room, seen = TRANSACTION_ITEMS, set()
    for at, fact in enumerate(facts):
        # A transaction cannot name a row twice, and an incident's row is contended.
        if fact.key in seen or fact.event.category == incident.CATEGORY:
            continue
        if rows_of(fact) > room:
            yield group
            group, room = [], TRANSACTION_ITEMS
        seen.add(fact.key)
        group.append(at)
        room -= rows_of(fact)
    yield group
