"""The parts of a trace, as JSON values."""

from collections.abc import Iterable
from typing import Any

from factbus.dead_letters.filing import describe
from factbus.domain import jsontext
from factbus.domain.dead_letter import DeadLetter
from factbus.domain.delivery import Delivery
from factbus.domain.event import timestamp_of
from factbus.domain.fact import Fact, Sighting
from factbus.domain.own_events import routing_record

Node = dict[str, Any]


def describe_delivery(delivery: Delivery, *, with_result: bool = False) -> Node:
    """A result is the consumer's own text, and may quote the payload."""
    receipts = {
        "delivered": delivery.delivered_at,
        "processed": delivery.processed_at,
        "completed": delivery.completed_at,
    }
    waiting = delivery.state == "waiting" and delivery.not_before
    return {
        "key": str(delivery.key),
        "consumer": delivery.consumer,
        "audit": delivery.key.audit,
        "state": delivery.state,
        "priority": delivery.priority,
        "attempts": delivery.attempts,
        "replays": delivery.round,
        "reason": delivery.reason,
        "execution_id": delivery.execution_id,
        "next_try_at": timestamp_of(delivery.not_before) if waiting else None,
        "receipts": {name: at and timestamp_of(at) for name, at in receipts.items()},
        "steps": [
            {"at": timestamp_of(step.at), "what": step.what, "detail": step.detail, "seconds": step.seconds}
            for step in delivery.steps
        ],
        **({"result": jsontext.loads(delivery.result or "null")} if with_result else {}),
    }


def fact_node(fact: Fact, deliveries: Iterable[Node]) -> Node:
    return {
        **routing_record(fact),
        "at": timestamp_of(fact.accepted_at),
        "hops": fact.hops,
        "note": fact.note,
        "deliveries": list(deliveries),
        "repeats": [],
        "caused": [],
    }


def sighting_node(sighting: Sighting, letter: DeadLetter | None) -> Node:
    return {
        "outcome": sighting.outcome,
        "event": sighting.name,
        "event_id": sighting.event_id,
        "source": sighting.source,
        "bus_id": sighting.bus_id,
        "correlation_id": sighting.correlation_id,
        "at": timestamp_of(sighting.at),
        "dead_letter": letter and describe(letter),
        "deliveries": [],
        "repeats": [],
        "caused": [],
    }


def transport_node(letter: DeadLetter, bus_id: str) -> Node:
    stranded = Sighting(
        bus_id=bus_id,
        outcome="rejected",
        at=letter.last_failed_at,
        event_id=letter.event_id or bus_id,
        source=letter.source,
        name=letter.name,
        correlation_id=letter.correlation_id,
    )
    return sighting_node(stranded, letter) | {"outcome": "transport"}
