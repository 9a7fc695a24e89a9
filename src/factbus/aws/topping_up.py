"""Larger batches while there is a backlog. A mapping gives more than ten only to those who wait for them."""

import logging
from collections.abc import Sequence, Sized

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.concurrently import concurrently
from factbus.aws.lambda_runtime import Again, Handle, hide_until_due
from factbus.aws.queues import FULL_BATCH, Message
from factbus.aws.stack import Stack
from factbus.aws.table import chunks

_MOST_CHARACTERS = 128 * 1024  # large events gain nothing, and would fill the memory
_log = logging.getLogger(__name__)


def topped_up(stack: Stack, batch: Sequence[Message], most: int, deadline: float, handle: Handle) -> Again:
    """Handles more of a full batch's queue along with it. Those it deletes itself, as Lambda will not."""
    more = _more(stack, batch, most, deadline)
    again = handle([*batch, *more], deadline)
    hide_until_due(stack, more, again)
    try:
        stack.queues.delete([message for message in more if message.id not in again])
    except (BotoCoreError, ClientError):
        _log.exception("handled messages were not deleted, and will come again")
    return {message.id: again[message.id] for message in batch if message.id in again}


def _more(stack: Stack, batch: Sequence[Message], most: int, deadline: float) -> list[Message]:
    def receive(wanted: Sized) -> list[Message]:
        return stack.queues.receive(batch[0].queue, hide_for=deadline - stack.now(), wait=0, most=len(wanted))

    messages = list(batch)
    # Each round asks for three times what there is, so a short backlog wastes few requests.
    while (asked := min(most, 4 * len(messages)) - len(messages)) > 0 and _is_small(messages):
        before = len(messages)
        for received in concurrently(receive, list(chunks(range(asked), FULL_BATCH))):
            if isinstance(received, Exception):
                _log.error("the batch was not topped up", exc_info=received)
            else:
                messages += received
        if len(messages) < before + asked:
            break
    return messages[len(batch) :]


def _is_small(messages: Sequence[Message]) -> bool:
    return sum(len(each.body) for each in messages) < _MOST_CHARACTERS
