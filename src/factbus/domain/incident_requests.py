"""Makes the request to investigate an incident, and picks its one owner."""

from collections.abc import Iterable

from msgspec.structs import replace

from factbus.domain.commands import INVESTIGATION_REQUESTED
from factbus.domain.config.routes import Route
from factbus.domain.decision import Decision, Withheld
from factbus.domain.event import SYSTEM_SOURCE, timestamp_of
from factbus.domain.fact import DAY, Fact, fact_key
from factbus.domain.incident import CATEGORY, Incident, Request
from factbus.domain.judgement import Judge
from factbus.domain.own_events import own_event


def request_for(judge: Judge, incident: Incident, now: float) -> tuple[Fact, Request] | None:
    """None if no route leads it to a consumer."""
    assert incident.cause
    config, settings = judge.config, judge.config.settings.incidents
    # Two who make the same request at once make one fact.
    request_id = f"request-{incident.key[:16]}-{int(incident.first_seen_at)}-{incident.requests + 1}"
    expires_at = round(now + settings.expires_after, 3)
    payload = {
        "incident": incident.name,
        "revision": incident.revision,
        "severity": incident.severity,
        "observations": incident.observations,
        "expires_at": timestamp_of(expires_at),
        "completion": {"required": list(settings.completion)},
    }
    event = own_event(
        INVESTIGATION_REQUESTED,
        request_id,
        payload,
        now,
        correlation_id=incident.cause.correlation_id,
        causation_id=incident.cause.event_id,
    )
    decision = judge.router.decide(event)
    allowed = {chosen.consumer for chosen in decision.chosen}
    matched = (route for route in config.ordered_routes() if route.name in decision.routes)
    owner = next((name for name in candidates(matched) if name in allowed), None)
    if owner is None:
        return None
    event = event.with_payload({**payload, "owner": owner})
    fact = Fact(
        key=fact_key(SYSTEM_SOURCE, request_id),
        event=event,
        content=event.content_hash(),
        decision=withheld(decision, f"a request has one owner, which is {owner}", but_for=owner),
        bus_id=request_id,
        accepted_at=now,
        recorded_at=now,
        expires_at=int(now) + config.category(CATEGORY).retention_days * DAY,
        hops=incident.cause.hops + 1,
        note=f"asked {owner} to examine revision {incident.revision}",
    )
    return fact, Request(id=request_id, revision=incident.revision, owner=owner, expires_at=expires_at)


def names_requests(route: Route) -> bool:
    return INVESTIGATION_REQUESTED in route.match.events


def candidates(routes: Iterable[Route]) -> list[str]:
    """In the order of their claim: a route that names requests comes before one whose glob covers them."""
    ranked = sorted(routes, key=lambda route: not names_requests(route))
    return list(dict.fromkeys(name for route in ranked for name in route.to))


def withheld(decision: Decision, reason: str, *, but_for: str | None = None) -> Decision:
    others = (Withheld(consumer=c.consumer, reason=reason) for c in decision.chosen if c.consumer != but_for)
    kept = tuple(chosen for chosen in decision.chosen if chosen.consumer == but_for)
    return replace(decision, chosen=kept, withheld=(*decision.withheld, *others))
