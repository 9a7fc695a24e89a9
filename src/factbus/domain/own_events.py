"""Events that the stack itself makes."""

from typing import Any

from factbus.domain.correlation import derived_correlation
from factbus.domain.decision import Decision
from factbus.domain.event import SYSTEM_SOURCE, Event, timestamp_of
from factbus.domain.fact import Fact, Sighting

HEARTBEAT = "system.heartbeat"
HEARTBEAT_CONSUMER = "_heartbeat"
"""Takes each heartbeat at the relay. No name in a registry starts with an underscore."""
ROUTING_DECISION = "system.routing_decision"
OUTCOMES = ("system.delivery_completed", "system.delivery_failed")


def own_event(
    name: str,
    event_id: str,
    payload: dict[str, Any],
    now: float,
    *,
    correlation_id: str | None = None,
    causation_id: str | None = None,
) -> Event:
    """Derive `event_id` from what the event is about, so that making it twice makes one fact."""
    category, _, type_ = name.partition(".")
    return Event.model_construct(
        id=event_id,
        category=category,
        type=type_,
        source=SYSTEM_SOURCE,
        timestamp=timestamp_of(now),
        correlation_id=correlation_id or derived_correlation(event_id),
        causation_id=causation_id,
        payload=payload,
    )


def decision_fields(decision: Decision) -> dict[str, Any]:
    return {
        "config_version": decision.config_version,
        "routes": list(decision.routes),
        "consumers": [chosen.consumer for chosen in decision.chosen],
        "withheld": [{"consumer": each.consumer, "reason": each.reason} for each in decision.withheld],
    }


def routing_record(fact: Fact) -> dict[str, Any]:
    """One line of the routing log. It holds nothing of the payload."""
    return {
        "outcome": "recorded",
        "event": fact.event.name,
        "event_id": fact.event.id,
        "source": fact.event.source,
        "bus_id": fact.bus_id,
        "correlation_id": fact.event.correlation_id,
        "causation_id": fact.event.causation_id,
        "recorded_at": timestamp_of(fact.recorded_at),
        **decision_fields(fact.decision),
    }


def audit_of_fact(fact: Fact) -> Event:
    return own_event(
        ROUTING_DECISION,
        f"decision-{fact.key}",
        routing_record(fact),
        fact.recorded_at,
        correlation_id=fact.event.correlation_id,
        causation_id=fact.event.id,
    )


def audit_of_refusal(sighting: Sighting, reason: str, config_version: str) -> Event:
    record = {
        "outcome": sighting.outcome,
        "event": sighting.name,
        "event_id": sighting.event_id,
        "source": sighting.source,
        "bus_id": sighting.bus_id,
        "correlation_id": sighting.correlation_id,
        "reason": reason,
        "dead_letter": sighting.dead_letter,
        **decision_fields(Decision(config_version=config_version)),
    }
    return own_event(
        ROUTING_DECISION,
        f"decision-{sighting.dead_letter}",
        record,
        sighting.at,
        correlation_id=sighting.correlation_id,
    )
