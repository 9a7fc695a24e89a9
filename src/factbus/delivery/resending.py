"""Rings for deliveries that were read from the table, and so have to get their event from their fact."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from factbus.aws.blobs import BlobError
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.delivery.ledger import Ledger
from factbus.delivery.ringing import Ring, ring
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.fact import Fact
from factbus.domain.own_events import audit_of_fact
from factbus.domain.terms import NotAllowedError, terms_today


def event_for(stack: Stack, fact: Fact, delivery: Delivery) -> Event:
    """What a delivery carries, before any scrub."""
    return audit_of_fact(fact) if delivery.key.audit else stack.facts.whole_event(fact)


def ring_again(stack: Stack, live: Live, deliveries: Sequence[Delivery], facts: Mapping[str, Fact]) -> None:
    """Buries any that can no longer be sent."""
    rings = []
    hopeless: dict[str, list[Delivery]] = defaultdict(list)
    for delivery in deliveries:
        fact = facts.get(delivery.key.fact)
        if fact is None:
            hopeless["its fact is no longer in the table"].append(delivery)
            continue
        try:
            event = event_for(stack, fact, delivery)
            prepared = Ring(delivery, event, _scrub(live, fact, event, delivery))
        except (BlobError, InvalidEventError, NotAllowedError) as error:
            hopeless[f"it cannot be sent: {error}"].append(delivery)
            continue
        if fact.event.ref:
            ring(stack, live.layout, [prepared])  # one large payload in memory at a time
        else:
            rings.append(prepared)
    ring(stack, live.layout, rings)
    for reason, lost in hopeless.items():
        Ledger(stack).bury(lost, reason)


def _scrub(live: Live, fact: Fact, event: Event, delivery: Delivery) -> tuple[str, ...]:
    """Never taken from the delivery's row, which its worker can write."""
    if delivery.key.audit:
        return ()
    first = next((each for each in fact.decision.chosen if each.consumer == delivery.consumer), None)
    if first and delivery.round == 0:
        return first.scrub
    return terms_today(live.judge, fact, event, delivery.key).scrub
