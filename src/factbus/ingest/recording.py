"""Records a fact with all that must commit together with it."""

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

_Judged = tuple[Live, Fact]


def record(stack: Stack, live: Live, fact: Fact) -> Recording | Taken:
    """Returns what already has the identity, if anything does."""
    if fact.event.category == incident.CATEGORY:
        return record_with_incident(stack, live, fact)
    return commit(stack, live, fact)


def record_together(stack: Stack, judged: Sequence[_Judged]) -> list[Recording]:
    """Saves calls by sharing transactions. Pass each fact that it leaves out to `record`.

    It leaves out all of a transaction that fails, whatever the cause, so one fact never holds up another.
    """
    groups = [group for group in _groups(judged) if len(group) > 1]
    results = concurrently(lambda group: commit_together(stack, group), groups)
    return [recording for result in results if not isinstance(result, Exception) for recording in result]


def _groups(judged: Sequence[_Judged]) -> Iterator[list[_Judged]]:
    group: list[_Judged] = []
    seen: set[str] = set()
    for live, fact in judged:
        # A transaction cannot name a row twice, and an incident's row is contended.
        if fact.key in seen or fact.event.category == incident.CATEGORY:
            continue
        if sum(rows_of(each) for _, each in group) + rows_of(fact) > TRANSACTION_ITEMS:
            yield group
            group = []
        seen.add(fact.key)
        group.append((live, fact))
    yield group
