"""What every Lambda handler shares: its log, its deadline, and its answer to an SQS batch."""

import gc
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from aws_lambda_powertools import Logger

from factbus.aws.queues import LONGEST_DELAY, Message, messages_of
from factbus.aws.stack import Stack

Again = dict[str, float | None]
"""The messages to see again, by id: after how many seconds, or None if that is set. Others are deleted."""
Handle = Callable[[Sequence[Message], float], Again]
"""Takes a batch, and the time by which it must be done."""

_LONGEST_DOORBELL_RETRY = 60
_log = logging.getLogger(__name__)


class Context(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


def start() -> Stack:
    """Call it once, as the handler's module is imported."""
    Logger(service="factbus", location=None)  # every logger of the package writes JSON through this one
    stack = Stack.connect()
    gc.freeze()
    gc.enable()
    return stack


def deadline_of(stack: Stack, context: Context) -> float:
    return stack.now() + context.get_remaining_time_in_millis() / 1000


def retry_delay(message: Message) -> float:
    """After a failure of ours. 1,000 receives at the longest delay still end within SQS's 14 days."""
    return min(2.0 ** min(message.receives - 1, 10), LONGEST_DELAY)


def doorbell_retry_delay(message: Message) -> float:
    """Short, as being handed back counts as a receive too, and a worn-out doorbell loses nothing."""
    return min(retry_delay(message), _LONGEST_DOORBELL_RETRY)


def answer_batch(stack: Stack, event: Mapping[str, Any], context: Context, handle: Handle) -> dict[str, Any]:
    """Powertools' batch processor takes one record at a time and knows no deadline, so it is not used."""
    messages = messages_of(event)
    try:
        again = handle(messages, deadline_of(stack, context))
    except Exception:
        _log.exception("the batch failed, and will come again")
        again = {message.id: retry_delay(message) for message in messages}
    hide_until_due(stack, messages, again)
    return {"batchItemFailures": [{"itemIdentifier": message_id} for message_id in again]}


def hide_until_due(stack: Stack, messages: Sequence[Message], again: Again) -> None:
    waits = [(message, seconds) for message in messages if (seconds := again.get(message.id)) is not None]
    try:
        if waits:
            stack.queues.hide(waits)
    except Exception:
        _log.exception("messages keep their queue's visibility timeout")
