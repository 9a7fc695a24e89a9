"""The schedule queue's messages, published as events."""

import logging
from collections.abc import Sequence
from typing import Any

from factbus.aws.lambda_runtime import Again, retry_delay
from factbus.aws.queues import Message, read_content
from factbus.aws.stack import Stack
from factbus.domain.firing import SCHEDULE_SOURCE, Firing
from factbus.errors import FactbusError
from factbus.producing.publisher import Publisher

_log = logging.getLogger(__name__)


class Firings:
    def __init__(self, stack: Stack) -> None:
        self._publisher = Publisher(SCHEDULE_SOURCE, stack.names.stage, clients=stack.clients)

    def handle(self, messages: Sequence[Message], _deadline: float) -> Again:
        """A firing stays on the queue until the bus has its events."""
        again: Again = {}
        for message in messages:
            try:
                firing = Firing.model_validate(read_content(message, dict[str, Any]))
                self._publisher.publish(firing.events(message.sent_at))
            except (FactbusError, ValueError) as error:
                why = str(error) if isinstance(error, FactbusError) else "the message is not a firing"
                _log.error("a firing will come again", extra={"reason": why})
                again[message.id] = retry_delay(message)
        return again
