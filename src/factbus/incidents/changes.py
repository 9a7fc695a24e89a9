"""Records an `incident.*` fact, and changes its incident in the same transaction."""

from contextlib import suppress

from msgspec.structs import replace

from factbus.aws.facts import Taken
from factbus.aws.incidents import Incidents
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.aws.table import ConditionFailedError, tries
from factbus.domain.commands import INVESTIGATION_REQUESTED
from factbus.domain.fact import Fact
from factbus.domain.incident import Incident, incident_key
from factbus.domain.incident_requests import withheld
from factbus.domain.incident_rules import Effect, effect_of, entry_of
from factbus.incidents.requests import begin_wait
from factbus.incidents.turns import turn_at
from factbus.ingest.committing import Recording, commit

_NOT_OURS = "no effect: only the stack requests an investigation; publish incident.observed"


def record_with_incident(stack: Stack, live: Live, fact: Fact) -> Recording | Taken:
    if fact.event.name == INVESTIGATION_REQUESTED:  # the stack's own never come this way
        return commit(stack, live, _noted(fact, Effect(_NOT_OURS, stale=True)))
    key = incident_key(fact.event.payload["incident"])
    with turn_at(key):
        result, before, after = _commit(stack, live, fact, key)
    if isinstance(result, Recording) and after and _sets_a_time(before, after):
        begin_wait(stack, live, after)
    return result


def _commit(
    stack: Stack, live: Live, fact: Fact, key: str
) -> tuple[Recording | Taken, Incident | None, Incident | None]:
    """Judges the fact again each time that the incident turns out to have moved."""
    incidents, investigated = Incidents(stack), live.judge.router.wants(INVESTIGATION_REQUESTED)
    for _ in tries():
        before, now = incidents.get(key), stack.now()
        effect = effect_of(fact, before, now, investigated=investigated)
        noted = _noted(fact, effect)
        writes = [incidents.noting(key, noted, entry_of(noted, now, stale=effect.stale))]
        if effect.after:
            writes += incidents.changing(before, effect.after, exact=effect.exact, kept_until=fact.expires_at)
        with suppress(ConditionFailedError):
            result = commit(stack, live, noted, writes)
            break
    return result, before, effect.after


def _noted(fact: Fact, effect: Effect) -> Fact:
    decision = withheld(fact.decision, effect.note) if effect.stale else fact.decision
    return replace(fact, decision=decision, note=effect.note, stale=effect.stale)


def _sets_a_time(before: Incident | None, after: Incident) -> bool:
    """A wait that is already under way has its message."""
    already = before is not None and before.waiting_since is not None
    return after.urgent or (after.waiting_since is not None and not already)
