"""Turns the end of a delivery into an event, when a route wants one."""

from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.delivery.ringing import publish_own
from factbus.domain import jsontext
from factbus.domain.decision import Restrictions
from factbus.domain.delivery import Delivery
from factbus.domain.fact import Fact
from factbus.domain.own_events import OUTCOMES, own_event

_COMPLETED, _FAILED = OUTCOMES


def publish_outcome(stack: Stack, live: Live, delivery: Delivery, fact: Fact) -> None:
    if delivery.state not in ("completed", "dead"):
        return
    payload = {
        "consumer": delivery.consumer,
        "delivery_key": str(delivery.key),
        "event": fact.event.name,
        "event_id": fact.event.id,
        "source": fact.event.source,
        "attempts": delivery.attempts,
        "reason": delivery.reason,
        "result": jsontext.loads(delivery.result or "null"),
    }
    event = own_event(
        _COMPLETED if delivery.state == "completed" else _FAILED,
        f"outcome-{delivery.round}-{delivery.key}",
        payload,
        delivery.ended_at or stack.now(),
        correlation_id=fact.event.correlation_id,
        causation_id=fact.event.id,
    )
    # A workflow may echo what it was sent, anywhere in its result.
    cause = fact.decision.restrictions
    scrub = tuple(path if path.startswith("**.") else f"**.{path}" for path in cause.scrub)
    inherited = Restrictions(clearance=cause.clearance, scrub=scrub)
    if live.judge.router.decide(event, inherited).routes:
        publish_own(stack, [event], inherited)
