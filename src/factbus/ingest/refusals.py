"""Leaves the trace of an arrival that made no fact. Each step can be repeated, as copies of it may race."""

from collections.abc import Sequence
from typing import Literal

from factbus.aws.concurrently import concurrently
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.aws.table import StoreBusyError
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

_Kept = tuple[Sighting, float]
"""With the time until which it is kept."""


def leave_traces(stack: Stack, live: Live, findings: Sequence[Finding]) -> list[Finding | Exception]:
    """For duplicates, conflicts and rejections. One that another copy has left already becomes a copy."""

    def sighted(finding: Finding) -> _Kept:
        if finding.outcome == "duplicate" and finding.event:
            return _duplicate(stack, live, finding.arrival, finding.event)
        return _refuse(stack, live, finding, "conflict" if finding.outcome == "conflict" else "rejected")

    sightings = concurrently(sighted, findings, waits=lambda each: each.outcome != "duplicate")
    try:
        noted = iter(
            stack.facts.note_sightings(each for each in sightings if not isinstance(each, Exception))
        )
    except Exception as error:
        return [error] * len(findings)

    def traced(finding: Finding, first: bool | None) -> Finding | Exception:
        if first is None:
            return StoreBusyError()
        return finding if first else finding._replace(outcome="copy")

    return [
        sighting if isinstance(sighting, Exception) else traced(finding, next(noted))
        for finding, sighting in zip(findings, sightings, strict=True)
    ]


def _duplicate(stack: Stack, live: Live, arrival: Arrival, event: Event) -> _Kept:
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
    return sighting, now + live.config.category(event.category).retention_days * DAY


def _refuse(stack: Stack, live: Live, finding: Finding, kind: Literal["conflict", "rejected"]) -> _Kept:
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
    return sighting, letter.expires_at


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
