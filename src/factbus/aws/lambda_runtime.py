"""What every Lambda handler shares: its log, its deadline, and its answer to an SQS batch."""

import gc
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from aws_lambda_powertools import Logger

from factbus.aws.queues import LONGEST_DELAY, Message, messages_of
from factbus.aws.stack import Stack

Again = dict[str, float]
"""The messages to see again, by id, and after how many seconds. All others are deleted."""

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


def answer_batch(
    stack: Stack,
    event: Mapping[str, Any],
    context: Context,
    handle: Callable[[Sequence[Message], float], Again],
) -> dict[str, Any]:
    """Powertools' batch processor takes one record at a time and knows no deadline, so it is not used."""
    messages = messages_of(event)
    try:
        again = handle(messages, deadline_of(stack, context))
    except Exception:
        _log.exception("the batch failed, and will come again")
        again = {message.id: retry_delay(message) for message in messages}
    try:
        if again:
            stack.queues.hide([(message, again[message.id]) for message in messages if message.id in again])
    except Exception:
        _log.exception("messages keep their queue's visibility timeout")
    return {"batchItemFailures": [{"itemIdentifier": message_id} for message_id in again]}
