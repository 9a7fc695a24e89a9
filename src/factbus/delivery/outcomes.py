"""Turns the end of a delivery into an event, when a route wants one."""

from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.delivery.ringing import publish_own
from factbus.domain import jsontext
from factbus.domain.decision import Restrictions
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event
from factbus.domain.fact import Fact
from factbus.domain.own_events import OUTCOMES, own_event
from factbus.domain.scrub import ANY_DEPTH

_COMPLETED, _FAILED = OUTCOMES


def publish_outcome(stack: Stack, live: Live, delivery: Delivery, fact: Fact) -> None:
    if delivery.state not in ("completed", "dead"):
        return
    # A chain of outcomes passes through each consumer once, so no set of routes can make it loop.
    earlier = fact.event.payload.get("chain", []) if fact.event.name in OUTCOMES else []
    if delivery.consumer in earlier:
        return
    event = _outcome(delivery, fact, [*earlier, delivery.consumer], delivery.ended_at or stack.now())
    inherited = _inherited(fact.decision.restrictions)
    decision = live.judge.router.decide(event, inherited)
    # One that listens to outcomes, its own among them, is an observer and no step of the work.
    observing = earlier and any(each.consumer == delivery.consumer for each in decision.chosen)
    if decision.routes and not observing:
        publish_own(stack, [event], inherited)


def _outcome(delivery: Delivery, fact: Fact, chain: list[str], ended_at: float) -> Event:
    payload = {
        "consumer": delivery.consumer,
        "chain": chain,
        "delivery_key": str(delivery.key),
        "event": fact.event.name,
        "event_id": fact.event.id,
        "source": fact.event.source,
        "attempts": delivery.attempts,
        "execution_id": delivery.execution_id,
        "reason": delivery.reason,
        "result": jsontext.loads(delivery.result or "null"),
    }
    return own_event(
        _COMPLETED if delivery.state == "completed" else _FAILED,
        f"outcome-{delivery.round}-{delivery.key}",
        payload,
        ended_at,
        correlation_id=fact.event.correlation_id,
        causation_id=fact.event.id,
    )


def _inherited(cause: Restrictions) -> Restrictions:
    """A workflow may echo what it was sent, anywhere in its result."""
    scrub = tuple(ANY_DEPTH + path.removeprefix(ANY_DEPTH) for path in cause.scrub)
    return Restrictions(clearance=cause.clearance, scrub=scrub)
