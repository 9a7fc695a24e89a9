"""What each `incident.*` fact does to its incident.

(none) -> open -> resolved | dismissed -> open, by a later observation
"""

from typing import NamedTuple

from msgspec.structs import replace

from factbus.domain.fact import Fact
from factbus.domain.incident import CRITICAL, Cause, Entry, Incident, IncidentState, Request

_CLOSING: dict[str, IncidentState] = {"resolved": "resolved", "dismissed": "dismissed"}


class Effect(NamedTuple):
    note: str
    """For the trace, so it does not name the incident."""
    after: Incident | None = None
    """None if there is nothing to write."""
    exact: bool = False
    """It holds only while the incident is at the revision that was read."""
    stale: bool = False
    """The fact is kept, and goes to no consumer."""


def effect_of(fact: Fact, before: Incident | None, now: float, *, investigated: bool) -> Effect:
    """`investigated` says whether any route takes requests."""
    event = fact.event
    if event.type == "observed":
        return _observed(fact, before, now, investigated)
    if before is None:
        return Effect("stale: there is no such incident", stale=True)
    if (seen := int(event.payload["revision"])) != before.revision:
        again = event.type == "evidence" and investigated and before.needs_request(now)
        note = f"stale: it names revision {seen}, and the incident is at revision {before.revision}"
        return Effect(note, _waiting(before, now) if again else None, stale=True)
    if event.type == "evidence":
        return Effect(f"examined revision {seen}", replace(before, examined_revision=seen), exact=True)
    return _downgraded(fact, before, now) if event.type == "downgraded" else _closed(fact, before, now)


def requested(incident: Incident, request: Request | None, *, waiting_since: float | None) -> Incident:
    """Ends a wait, with a request if one was needed. `waiting_since` starts the next."""
    incident = replace(incident, waiting_since=waiting_since, urgent=False)
    return replace(incident, request=request, requests=incident.requests + 1) if request else incident


def entry_of(fact: Fact, now: float, *, stale: bool = False, request: Request | None = None) -> Entry:
    event, payload = fact.event, fact.event.payload
    return Entry(
        at=now,
        what=event.type,
        event_id=event.id or "",
        source=event.source,
        correlation_id=event.correlation_id,
        note=fact.note or "",
        stale=stale,
        severity=None if event.type == "evidence" else _whole(payload.get("severity")),
        revision=_whole(payload.get("revision")),
        text=payload.get("summary" if event.type == "evidence" else "reason"),
        request=request,
    )


def _observed(fact: Fact, before: Incident | None, now: float, investigated: bool) -> Effect:
    severity = int(fact.event.payload["severity"])
    was = before.severity if before and before.state == "open" else 0
    start = before or Incident(name=fact.event.payload["incident"], first_seen_at=now)
    after = replace(
        _moved_on(start, fact, now),
        state="open",
        severity=max(was, severity),
        peak_severity=max(start.peak_severity, severity),
        observations=start.observations + 1,
    )
    if investigated:
        after = replace(_waiting(after, now), urgent=after.urgent or was < severity == CRITICAL)
    if not was:
        return Effect("reopened its incident" if before else "opened its incident", after)
    return Effect("raised its incident's severity" if severity > was else "added to its incident", after)


def _downgraded(fact: Fact, before: Incident, now: float) -> Effect:
    severity = int(fact.event.payload["severity"])
    if before.state != "open":
        return Effect(f"no effect: the incident is {before.state}", stale=True)
    if severity >= before.severity:
        return Effect("no effect: its severity is not below the incident's", stale=True)
    after = replace(_moved_on(before, fact, now), severity=severity)
    return Effect("downgraded its incident", after, exact=True)


def _closed(fact: Fact, before: Incident, now: float) -> Effect:
    state = _CLOSING[fact.event.type]
    if before.state == state:
        return Effect(f"no effect: the incident is already {state}", stale=True)
    after = replace(_moved_on(before, fact, now), state=state, waiting_since=None, urgent=False)
    return Effect(f"{state} its incident", after, exact=True)


def _moved_on(incident: Incident, fact: Fact, now: float) -> Incident:
    cause = Cause(event_id=fact.event.id or "", correlation_id=fact.event.correlation_id, hops=fact.hops)
    return replace(incident, revision=incident.revision + 1, changed_at=now, cause=cause)


def _waiting(incident: Incident, now: float) -> Incident:
    return replace(incident, waiting_since=incident.waiting_since or now)


def _whole(number: float | None) -> int | None:
    return None if number is None else int(number)  # 3.0 is an integer to JSON Schema
