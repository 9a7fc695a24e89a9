"""Holds back the calls to a consumer that is paused or unreachable."""

import logging
from collections.abc import Sequence

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.stack import Stack
from factbus.delivery.ringing import ask_for
from factbus.domain.answer import Answer
from factbus.domain.delivery import Delivery
from factbus.domain.doorbell import Chore

_log = logging.getLogger(__name__)


def admitted(stack: Stack, consumer: str, rung: int) -> int:
    """How many of these doorbells may be acted on. Delete the others: their rows wait for the drain."""
    gate = stack.gates.get(consumer)
    if not gate.holds:
        return rung
    return min(rung, 1) if gate.may_probe(stack.now()) else 0


def note_answers(stack: Stack, consumer: str, tried: Sequence[tuple[Delivery, Answer]]) -> None:
    """Opens or closes the circuit, and sets off the next probe or the drain."""
    # Asking how an acknowledged delivery ended says nothing of whether the consumer takes calls.
    answers = {
        str(delivery.key): answer
        for delivery, answer in tried
        if delivery.state == "running" and answer.kind != "expired"
    }
    if not answers:
        return
    try:
        suspicious = any(answer.kind == "unreachable" for answer in answers.values())
        before, now = stack.gates.get(consumer, fresh=suspicious).circuit, stack.now()
        after = before.after(answers, now)
        if after == before:
            return
        stack.gates.set_circuit(consumer, after)
    except (BotoCoreError, ClientError):
        _log.exception("the circuit was not updated", extra={"consumer": consumer})
        return
    if after.is_open != before.is_open:
        change = "opened" if after.is_open else "closed"
        _log.warning(f"circuit {change}", extra={"consumer": consumer, "reason": after.reason})
    if after.is_open or before.is_open:
        ask_for(stack, [Chore(task="sweep_consumer", subject=consumer)], delay=after.probe_at - now)
