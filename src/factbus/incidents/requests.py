"""Requests investigations: at once on a rise to critical, and otherwise once an incident's wait is over.

The incident's row says that it waits. A delayed chore ends the wait on time, and the sweep ends it
if that message is lost.
"""

import logging
from contextlib import suppress
from itertools import islice

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.concurrently import concurrently
from factbus.aws.incidents import Incidents
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.aws.table import ConditionFailedError, tries
from factbus.delivery.ringing import ask_for, ring
from factbus.domain.doorbell import Chore
from factbus.domain.incident import CATEGORY, Incident
from factbus.domain.incident_requests import request_for
from factbus.domain.incident_rules import entry_of, requested
from factbus.incidents.turns import turn_at
from factbus.ingest.committing import Recording, commit

_BATCH = 50
_log = logging.getLogger(__name__)


def begin_wait(stack: Stack, live: Live, incident: Incident) -> None:
    """Never raises: the fact is committed, and the sweep makes up for whatever fails here."""
    due = incident.request_due(live.config.settings.incidents)
    if incident.urgent:
        try:
            due = _request_if_due(stack, live, incident.key)
        except Exception:
            _log.exception("an urgent request is left to a chore")
    _look_again(stack, incident.key, due)


def request_on_time(stack: Stack, key: str) -> None:
    """A chore."""
    _look_again(stack, key, _request_if_due(stack, stack.live_config.get(), key))


def request_overdue(stack: Stack, deadline: float) -> None:
    """A job of the sweep. One incident's trouble keeps no other waiting."""
    live, waiting, failure = stack.live_config.get(), Incidents(stack).waiting(), None
    while stack.now() < deadline and (keys := list(islice(waiting, _BATCH))):
        results = concurrently(lambda key: _request_if_due(stack, live, key), keys)
        failure = next((each for each in results if isinstance(each, Exception)), failure)
    if failure:
        raise failure


def _look_again(stack: Stack, key: str, due: float | None) -> None:
    if due is not None:
        ask_for(stack, [Chore(task="request_investigation", subject=key)], due - stack.now())


def _request_if_due(stack: Stack, live: Live, key: str) -> float | None:
    """Returns when the incident is next due, if it still waits."""
    settings = live.config.settings.incidents
    with turn_at(key):
        for earlier_tries in tries():
            incident = Incidents(stack).get(key)
            due = incident.request_due(settings) if incident else None
            if incident is None or due is None or due > stack.now():
                break
            with suppress(ConditionFailedError):
                if after := _end_wait(stack, live, incident, overtaken=earlier_tries > 0):
                    return after.request_due(settings)
    return due


def _end_wait(stack: Stack, live: Live, before: Incident, *, overtaken: bool) -> Incident | None:
    """None if someone else has just made the request.

    Only the revision that was read can be called covered. So that a stream of observations cannot put
    the request off for good, a second try takes the revision as it comes, and starts the next wait.
    """
    incidents, now = Incidents(stack), stack.now()
    made = request_for(live.judge, before, now) if before.needs_request(now) else None
    after = requested(before, made[1] if made else None, waiting_since=now if overtaken else None)
    writes = incidents.changing(before, after, exact=not overtaken, kept_until=0)
    if made is None:
        stack.facts_table.transact(writes)
        return after
    fact, request = made
    entry = incidents.noting(before.key, fact, entry_of(fact, now, request=request))
    recording = commit(stack, live, fact, [*writes, entry])
    if not isinstance(recording, Recording):
        return None
    ring(stack, stack.live_config.latest().layout, recording.rings)
    _log.info("requested", extra={"correlation_id": fact.event.correlation_id, "event": fact.event.name})
    with suppress(BotoCoreError, ClientError):  # a missed count is no reason to come again
        stack.tallies.add_for_system(now, {f"events.{CATEGORY}": 1})
    return after
