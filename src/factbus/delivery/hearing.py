"""Takes a push consumer's doorbells out of their messages, and puts back those that must come again."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError
from msgspec.structs import replace

from factbus.aws.lambda_runtime import Again
from factbus.aws.queues import Message, Outgoing, SendError, read_content
from factbus.aws.stack import Stack
from factbus.delivery.ringing import shared
from factbus.domain.doorbell import Doorbell

_log = logging.getLogger(__name__)


class Heard(NamedTuple):
    bell: Doorbell
    message: Message
    among: int
    """How many doorbells its message holds."""


Wait = tuple[Heard, float]
"""A doorbell that must be heard again, and after how many seconds."""


def hear(message: Message) -> list[Heard]:
    first = read_content(message, Doorbell)
    bells = [replace(first, more=()), *first.more]
    return [Heard(bell, message, len(bells)) for bell in bells]


def in_whole_messages(heard: Sequence[Heard], count: int) -> int:
    """That many of the first, and the rest of the last one's message. A part would go to the queue's end."""
    while 0 < count < len(heard) and heard[count].message is heard[count - 1].message:
        count += 1
    return min(count, len(heard))


def put_back(stack: Stack, waits: Iterable[Wait]) -> Again:
    """A message comes again if all its doorbells wait alike. Otherwise those that wait are sent anew."""
    by_message: dict[str, list[Wait]] = defaultdict(list)
    for heard, seconds in waits:
        by_message[heard.message.id].append((heard, seconds))
    parted = {message_id: own for message_id, own in by_message.items() if not _stay_together(own)}
    try:
        _send_anew(stack, (wait for own in parted.values() for wait in own))
    except (BotoCoreError, ClientError, SendError):
        _log.exception("doorbells were not parted, and will come again together")
        parted = {}
    return {
        each: min(seconds for _, seconds in own) for each, own in by_message.items() if each not in parted
    }


def hand_back(stack: Stack, heard: Sequence[Heard]) -> Again:
    """At once, so that another invocation can take them while this one works."""
    again = put_back(stack, ((each, 0) for each in heard))
    messages = {each.message.id: each.message for each in heard if each.message.id in again}
    try:
        still_hidden = stack.queues.hide([(message, 0) for message in messages.values()])
    except (BotoCoreError, ClientError):
        return again
    return dict.fromkeys(again, None) | {message.id: 0 for message in still_hidden}


def _stay_together(waits: Sequence[Wait]) -> bool:
    """Of one message. The sweep counts on a message's deliveries being due at one moment."""
    times = {(math.ceil(seconds), heard.bell.delivery.due) for heard, seconds in waits}
    return len(waits) == waits[0][0].among and len(times) == 1


def _send_anew(stack: Stack, waits: Iterable[Wait]) -> None:
    bells: dict[str, dict[int, list[Doorbell]]] = defaultdict(lambda: defaultdict(list))
    for heard, seconds in waits:
        bells[heard.message.queue][math.ceil(seconds)].append(heard.bell)
    for queue, by_delay in bells.items():
        messages = [Outgoing(bell, delay) for delay, alike in by_delay.items() for bell in shared(alike)]
        stack.queues.send(queue, messages)
