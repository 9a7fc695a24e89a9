"""A consumer's own word on how a delivery that it acknowledged has ended."""

import random
from collections.abc import Container

from factbus.aws.stack import Stack
from factbus.aws.table import StoreBusyError
from factbus.delivery.ledger import Ledger
from factbus.delivery.ringing import ask_for
from factbus.domain import transitions
from factbus.domain.answer import Answer
from factbus.domain.delivery import Delivery, DeliveryKey
from factbus.domain.doorbell import Chore
from factbus.domain.results import bounded_result
from factbus.errors import FactbusError

_REASON_LENGTH = 500


class UnknownDeliveryError(FactbusError):
    """No delivery has this key."""


def report(
    stack: Stack,
    key: DeliveryKey,
    *,
    completed: bool,
    result: object = None,
    reason: str = "",
    consumers: Container[str] | None = None,
) -> Delivery:
    """Returns the delivery as it then stands. Reporting twice, or after the end, changes nothing.

    `consumers` are those that the reporter may speak for.
    """
    found = stack.deliveries.get(key) if consumers is None or key.consumer in consumers else None
    if found is None:
        raise UnknownDeliveryError(f"no delivery {key}: use the value of the call's webhook-id header")
    now = stack.now()
    detail = "reported done" if completed else f"reported failed: {reason[:_REASON_LENGTH] or 'no reason'}"
    answer = Answer(
        kind="completed" if completed else "failed",
        detail=detail,
        result=bounded_result(result),
        processed=True,
    )

    def step(_: int, delivery: Delivery) -> Delivery | None:
        # A report can overtake the acknowledgement, and a success counts even after its wait ran out.
        awaited = delivery.state in ("running", "acknowledged")
        if awaited or (completed and delivery.is_open and delivery.leases > 0):
            return transitions.answered(delivery, answer, now, random.random())
        return None

    [move] = Ledger(stack).advance([found], step)
    if move.busy:
        raise StoreBusyError("the report was not recorded; send it again")
    after = move.delivery or found
    if move.made and after.state == "waiting":
        ask_for(stack, [Chore(task="sweep_consumer", subject=key.consumer)], delay=after.not_before - now)
    return after
