"""Does what the chores queue asks for, and files what reaches the transport DLQ."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial

import msgspec

from factbus.aws.lambda_runtime import Again, retry_delay
from factbus.aws.queues import Message, read_content
from factbus.aws.stack import Stack
from factbus.aws.table import NewerFormatError
from factbus.dead_letters.of_arrivals import file_transport_letter
from factbus.dead_letters.tidying import tidy
from factbus.domain.delivery import DeliveryKey
from factbus.domain.doorbell import Chore
from factbus.domain.incident import KEY_PATTERN
from factbus.errors import FactbusError
from factbus.incidents.requests import request_on_time
from factbus.recovery.sweep import sweep_consumer
from factbus.recovery.wrap_up import wrap_up

_MARGIN_SECONDS = 20
_log = logging.getLogger(__name__)


def do_chores(stack: Stack, messages: Sequence[Message], deadline: float) -> Again:
    deadline -= _MARGIN_SECONDS
    jobs: list[tuple[Callable[[], None], list[Message]]] = []
    asked: dict[Chore, list[Message]] = {}
    again: Again = {}
    for message in messages:
        try:
            if message.queue == stack.names.transport_dlq:
                jobs.append((partial(file_transport_letter, stack, message), [message]))
            else:
                asked.setdefault(_read(message), []).append(message)
        except NewerFormatError as error:
            _log.error(f"a chore is {error}", extra={"message_id": message.id})
            again[message.id] = retry_delay(message)
        except (msgspec.DecodeError, FactbusError):
            _log.error("dropped a message that is no chore", extra={"message_id": message.id})
    if ended := [chore for chore in asked if chore.task == "wrap_up"]:
        keys = [DeliveryKey.parse(chore.subject) for chore in ended]
        jobs.append((partial(wrap_up, stack, keys), [each for chore in ended for each in asked[chore]]))
    for chore, its_messages in asked.items():
        if chore.task == "sweep_consumer":
            jobs.append((partial(sweep_consumer, stack, chore.subject, deadline, asked=True), its_messages))
        elif chore.task == "tidy_dlq":
            jobs.append((partial(tidy, stack, deadline), its_messages))
        elif chore.task == "request_investigation":  # first, as the others can take minutes
            jobs.insert(0, (partial(request_on_time, stack, chore.subject), its_messages))
    for job, its_messages in jobs:
        try:
            job()
        except Exception:
            _log.exception("a chore failed, and will come again")
            again |= {message.id: retry_delay(message) for message in its_messages}
    _log.info("chores done", extra={"chores": len(messages), "failed": len(again)})
    return again


def _read(message: Message) -> Chore:
    """Workers can send here too, so a chore only ever names something for the stack to look up."""
    chore = read_content(message, Chore)
    if chore.task == "wrap_up":
        DeliveryKey.parse(chore.subject)
    elif chore.task == "request_investigation" and not re.fullmatch(KEY_PATTERN, chore.subject):
        raise FactbusError("not an incident's key")
    return chore
