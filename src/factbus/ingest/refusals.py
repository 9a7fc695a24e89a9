"""Leaves the trace of an arrival that made no fact. Each step can be repeated, as copies of it may race."""

from typing import Literal

from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.dead_letters.filing import file_letter
from factbus.dead_letters.of_arrivals import arrival_letter
from factbus.delivery.ringing import ring
from factbus.domain import jsontext
from factbus.domain.arrival import Arrival
from factbus.domain.dead_letter import Contents
from factbus.domain.decision import Chosen, Decision
from factbus.domain.event import Event
from factbus.domain.fact import DAY, Fact, Sighting
from factbus.domain.own_events import audit_of_refusal
from factbus.ingest.admission import key_of
from factbus.ingest.examination import Finding
from factbus.ingest.recording import Recording, record


def note_duplicate(stack: Stack, live: Live, arrival: Arrival, event: Event) -> bool:
    """False if another copy of this bus event has been counted."""
    now = stack.now()
    sighting = Sighting(
        bus_id=arrival.bus_id,
        outcome="duplicate",
        at=now,
        event_id=event.id or arrival.bus_id,
        source=event.source,
        name=event.name,
        correlation_id=event.correlation_id,
    )
    return stack.facts.note_sighting(
        sighting, now + live.config.category(event.category).retention_days * DAY
    )


def refuse(stack: Stack, live: Live, finding: Finding, kind: Literal["conflict", "rejected"]) -> bool:
    """False if another copy of this bus event has been counted."""
    letter = arrival_letter(live.config, finding.arrival, kind, finding.reason, stack.now())
    recorded = None
    if kind == "conflict" and finding.event and (fact := stack.facts.get(key_of(finding.event))):
        recorded = jsontext.dumps(stack.facts.whole_event(fact).detail()).decode()
    file_letter(stack, letter, Contents(arrival=finding.arrival, recorded=recorded))
    sighting = Sighting(
        bus_id=finding.arrival.bus_id,
        outcome=kind,
        at=letter.last_failed_at,
        event_id=letter.event_id or finding.arrival.bus_id,
        source=letter.source,
        name=letter.name,
        correlation_id=finding.event.correlation_id if finding.event else letter.correlation_id,
        dead_letter=letter.id,
    )
    if auditor := live.config.settings.audit:
        _audit(stack, live, auditor, sighting, letter.reason, letter.expires_at)
    return stack.facts.note_sighting(sighting, letter.expires_at)


def _audit(stack: Stack, live: Live, auditor: str, sighting: Sighting, reason: str, until: float) -> None:
    """A refusal has no fact to hang a delivery on, so its audit record is a fact of its own."""
    event = audit_of_refusal(sighting, reason, live.config.version)
    fact = Fact(
        key=key_of(event),
        event=event,
        content=event.content_hash(),
        decision=Decision(config_version=live.config.version, chosen=(Chosen(consumer=auditor),)),
        bus_id=event.id or "",
        accepted_at=sighting.at,
        recorded_at=sighting.at,
        expires_at=int(until),
    )
    if isinstance(recording := record(stack, live, fact), Recording):
        ring(stack, live.layout, recording.rings)
