"""An operator's resolution: a fact like any other, recorded on the spot so that its effect can be told."""

from collections import Counter
from typing import Any
from uuid import uuid4

from factbus.aws.stack import Stack
from factbus.domain.arrival import Arrival
from factbus.domain.own_events import own_event
from factbus.errors import FactbusError
from factbus.incidents.queries import find_incident, summary_of
from factbus.ingest.examination import examine
from factbus.ingest.following_up import follow_up, tally


class IncidentMovedOnError(FactbusError):
    """The incident is not at the revision that the resolution names."""


def resolve(
    stack: Stack, name: str, *, revision: int | None = None, reason: str | None = None, dismiss: bool = False
) -> dict[str, Any]:
    """Returns the incident. Without `revision`, it takes the current one. `dismiss` is for a false alarm."""
    incident, now = find_incident(stack, name), stack.now()
    state = "dismissed" if dismiss else "resolved"
    if incident.state == state:
        return summary_of(incident)
    payload = {"incident": name, "revision": incident.revision if revision is None else revision}
    event_id = f"{state}-{uuid4()}"
    event = own_event(
        f"incident.{state}",
        event_id,
        payload | ({"reason": reason} if reason else {}),
        now,
        correlation_id=incident.cause.correlation_id if incident.cause else None,
    )
    arrival = Arrival(bus_id=event_id, detail="{}", accepted_at=now, trusted=True)
    finding = examine(stack, stack.live_config.get(), arrival, event)
    if finding.reason:
        raise FactbusError(f"nothing was recorded: {finding.reason}")
    counts: Counter[str] = Counter()
    follow_up(stack, [finding], counts)
    tally(stack, counts)
    incident = find_incident(stack, name)
    if incident.state != state:
        raise IncidentMovedOnError(
            f"the incident is {incident.state} at revision {incident.revision}, and you saw revision "
            f"{payload['revision']}; look at it again with `factbus incidents show`"
        )
    return summary_of(incident)
