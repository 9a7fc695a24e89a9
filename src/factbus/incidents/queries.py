"""Incidents as JSON values, for the CLI, the API and status."""

from collections.abc import Sequence
from typing import Any

from factbus.aws.incidents import Incidents
from factbus.aws.stack import Stack
from factbus.domain import jsontext
from factbus.domain.delivery import Delivery, DeliveryKey
from factbus.domain.event import SYSTEM_SOURCE, timestamp_of
from factbus.domain.fact import fact_key
from factbus.domain.incident import STATES, Entry, Incident, Request, incident_key
from factbus.errors import FactbusError

_PAGE = 100


class UnknownIncidentError(FactbusError):
    def __init__(self) -> None:
        super().__init__("no incident has that name; see `factbus incidents list`")


def count_open(stack: Stack) -> int:
    """One small read, however many there are."""
    return Incidents(stack).count_open()


def list_incidents(stack: Stack, state: str | None = None, limit: int | None = None) -> list[dict[str, Any]]:
    """The open ones first, and the last changed first among those and among the rest."""
    if state not in (None, *STATES):
        raise FactbusError(f"an incident's state is one of: {', '.join(STATES)}")
    found: dict[str, Incident] = {}
    for group in (STATES[:1], STATES[1:]):
        states = [each for each in group if state in (None, each)]
        if limit is not None and len(found) >= limit:
            break
        for incident in Incidents(stack).in_states(states, min(limit or _PAGE, _PAGE)):
            if state in (None, incident.state):
                found[incident.name] = incident
            if len(found) == limit:
                break
    return list(map(summary_of, found.values()))


def find_incident(stack: Stack, name: str) -> Incident:
    if incident := Incidents(stack).get(incident_key(name)):
        return incident
    raise UnknownIncidentError


def show_incident(stack: Stack, name: str, limit: int = 200) -> dict[str, Any]:
    """With its latest request, and the last `limit` entries of its timeline, oldest first."""
    incident, now = find_incident(stack, name), stack.now()
    entries = Incidents(stack).timeline(incident.key, limit + 1)
    requests = [each for each in (incident.request, *(entry.request for entry in entries)) if each]
    told = _requests(stack, requests, now)
    return {
        **summary_of(incident),
        "request": told.get(incident.request),
        "timeline": [_line(entry) | {"request": told.get(entry.request)} for entry in entries[-limit:]],
        "timeline_truncated": len(entries) > limit,
    }


def summary_of(incident: Incident) -> dict[str, Any]:
    return {
        "incident": incident.name,
        "state": incident.state,
        "severity": incident.severity,
        "peak_severity": incident.peak_severity,
        "observations": incident.observations,
        "revision": incident.revision,
        "requests": incident.requests,
        "requested_revision": incident.request.revision if incident.request else None,
        "examined_revision": incident.examined_revision or None,
        "first_seen_at": timestamp_of(incident.first_seen_at),
        "changed_at": timestamp_of(incident.changed_at),
    }


def _line(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in Entry.__struct_fields__} | {"at": timestamp_of(entry.at)}


def _requests(stack: Stack, requests: Sequence[Request], now: float) -> dict[Request | None, dict[str, Any]]:
    keys = {each: DeliveryKey(fact_key(SYSTEM_SOURCE, each.id), each.owner) for each in requests}
    deliveries = stack.deliveries.get_many(keys.values())
    return {request: _request(request, deliveries.get(key), now) for request, key in keys.items()}


def _request(request: Request, delivery: Delivery | None, now: float) -> dict[str, Any]:
    state = delivery.state if delivery else "no longer kept"
    return {
        "id": request.id,
        "revision": request.revision,
        "owner": request.owner,
        "expires_at": timestamp_of(request.expires_at),
        # With its worker away, no one has marked the delivery yet.
        "state": "expired" if state == "waiting" and now >= request.expires_at else state,
        "result": jsontext.loads(delivery.result) if delivery and delivery.result else None,
    }
