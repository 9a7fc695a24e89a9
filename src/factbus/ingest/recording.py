"""Records a fact with all that must commit together with it."""

from factbus.aws.facts import Taken
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.domain import incident
from factbus.domain.fact import Fact
from factbus.incidents.changes import record_with_incident
from factbus.ingest.committing import Recording, commit

__all__ = ["Recording", "record"]


def record(stack: Stack, live: Live, fact: Fact) -> Recording | Taken:
    """Returns what already has the identity, if anything does."""
    if fact.event.category == incident.CATEGORY:
        return record_with_incident(stack, live, fact)
    return commit(stack, live, fact)
