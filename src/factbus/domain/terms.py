"""On what terms a recorded fact goes to a consumer under today's config."""

from typing import TYPE_CHECKING

from factbus.domain.decision import Chosen
from factbus.domain.delivery import DeliveryKey
from factbus.domain.event import Event
from factbus.domain.fact import Fact
from factbus.domain.own_events import HEARTBEAT, OUTCOMES, ROUTING_DECISION
from factbus.errors import FactbusError

if TYPE_CHECKING:
    from factbus.domain.judgement import Judge


class NotAllowedError(FactbusError):
    """Today's config does not let this consumer have this event."""


def wants_outcomes(judge: "Judge", fact: Fact, key: DeliveryKey) -> bool:
    bookkeeping = key.audit or fact.event.name in (HEARTBEAT, ROUTING_DECISION)
    known = {"consumer": key.consumer, "event": fact.event.name, "source": fact.event.source}
    return not bookkeeping and any(judge.router.wants(name, **known) for name in OUTCOMES)


def terms_today(judge: "Judge", fact: Fact, event: Event, key: DeliveryKey) -> Chosen:
    """`event` is the fact's event with its payload."""
    consumer = judge.config.consumers.get(key.consumer)
    if consumer is None:
        raise NotAllowedError(f"{key.consumer} is not in the registry: add it again, or discard this")
    if key.audit:
        return Chosen(consumer=key.consumer)
    if event.to not in (None, key.consumer):
        raise NotAllowedError(f"it is a message for another agent, and not for {key.consumer}")
    today = judge.router.decide(event, fact.inherited)
    if lacking := [each for each in today.restrictions.clearance if each not in consumer.clearance]:
        raise NotAllowedError(f"{key.consumer} has no clearance for {', '.join(lacking)}")
    if chosen := next((each for each in today.chosen if each.consumer == key.consumer), None):
        return chosen
    # No route leads there any more, so none can say what it may see: take every scrub, old and new.
    scrub = dict.fromkeys((*fact.decision.restrictions.scrub, *today.restrictions.scrub))
    return Chosen(consumer=key.consumer, scrub=() if consumer.privileged else tuple(scrub))
