"""One try of one delivery."""

import logging
import time
from typing import Protocol

from botocore.exceptions import BotoCoreError, ClientError
from msgspec.structs import replace

from factbus.aws.secrets import MissingSecretError
from factbus.aws.stack import Stack
from factbus.domain import jsontext
from factbus.domain.answer import Answer
from factbus.domain.commands import INVESTIGATION_REQUESTED, is_expired
from factbus.domain.delivery import Delivery
from factbus.domain.doorbell import Doorbell
from factbus.domain.event import Event

_log = logging.getLogger(__name__)


class Caller(Protocol):
    """Reaches one consumer. It is called from several threads at once."""

    def call(self, delivery: Delivery, body: bytes) -> Answer:
        """`body` is the scrubbed event, as JSON."""

    def confirm(self, delivery: Delivery) -> Answer:
        """How an acknowledged delivery ended, or `acknowledged` again while that is not known."""


def attempt(stack: Stack, caller: Caller, bell: Doorbell, delivery: Delivery) -> Answer:
    """Never raises."""
    try:
        if delivery.state == "acknowledged":
            return caller.confirm(delivery)
        body = stack.blobs.get(bell.body_key) if bell.body_key else bytes(bell.body)
        is_command = delivery.name == INVESTIGATION_REQUESTED  # no other body has to be parsed
        if is_command and is_expired(Event.parse(jsontext.loads(body)), stack.now()):
            return Answer(kind="expired", detail="it was past its expiry, and was not run")
        started = time.perf_counter()
        answer = caller.call(delivery, body)
        return replace(answer, seconds=time.perf_counter() - started) if answer.seconds is None else answer
    except MissingSecretError as error:
        answer = Answer(kind="unreachable", detail=str(error))
    except (BotoCoreError, ClientError) as error:
        _log.exception("AWS failed before a call", extra={"correlation_id": delivery.correlation_id})
        answer = Answer(kind="unreachable", detail=f"AWS failed before the call: {type(error).__name__}")
    except Exception as error:
        # Its message might quote the event or a secret.
        answer = Answer(kind="failed", detail=f"factbus could not make the call: {type(error).__name__}")
    return mishap(delivery, answer)


def mishap(delivery: Delivery, answer: Answer) -> Answer:
    """For a try that got no answer. Failing to learn an outcome is no reason to run the work again."""
    return Answer(kind="acknowledged") if delivery.state == "acknowledged" else answer
