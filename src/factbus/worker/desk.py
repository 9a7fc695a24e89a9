"""Works off one consumer's doorbells: lease, run, renew, settle. A machine and a Lambda share it."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import NamedTuple

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.lambda_runtime import doorbell_retry_delay, retry_delay
from factbus.aws.queues import Message, read_content
from factbus.aws.stack import Stack
from factbus.aws.table import NewerFormatError
from factbus.delivery.attempt import Caller, attempt, mishap
from factbus.domain.answer import Answer
from factbus.domain.delivery import Delivery
from factbus.domain.doorbell import Doorbell
from factbus.domain.pulling import longest_hold
from factbus.worker.duty import Duty
from factbus.worker.receipts import Receipts, about

LEASE_SECONDS = 30
"""How soon the work of a worker that was killed goes to another."""
_log = logging.getLogger(__name__)


class Rung(NamedTuple):
    message: Message
    bell: Doorbell


Chain = Sequence[Rung]
"""Doorbells of one order key, oldest first."""
Kept = dict[str, float]
"""The messages that were not deleted, by id, and the time at which each comes back."""


class Desk:
    def __init__(self, stack: Stack, duty: Duty, lease_seconds: float = LEASE_SECONDS) -> None:
        self.duty = duty
        self.lease_seconds = lease_seconds
        self.receipts = Receipts(stack, duty.name, lease_seconds, fail_open=duty.fail_open)
        self.overrunning: set[Future[Answer]] = set()
        """Calls that timed out and go on, since a thread cannot be stopped. They count as in flight."""
        self._stack = stack

    def sort(self, messages: Sequence[Message]) -> tuple[list[Chain], Kept]:
        chains: dict[str, list[Rung]] = defaultdict(list)
        kept: Kept = {}
        for message in messages:
            try:
                bell = read_content(message, Doorbell)
            except msgspec.DecodeError:
                _log.error("dropped a message that is no doorbell", extra={"message_id": message.id})
                self._delete(message)
            except NewerFormatError as error:
                _log.error(f"a doorbell is {error}", extra={"consumer": self.duty.name})
                kept |= self._hide([(message, retry_delay(message))])
            else:
                chains[bell.order_key or bell.delivery.key.fact].append(Rung(message, bell))
        return list(chains.values()), kept

    def work_off(self, chain: Chain, may_start: Callable[[], bool]) -> Kept:
        """Stops at the first that has to come again: while that one is hidden, SQS blocks its key."""
        renewal = _Renewal(self.lease_seconds, self._hide)
        for at, rung in enumerate(chain):
            renewal.messages = [each.message for each in chain[at:]]
            try:
                again = self._handle(rung, renewal) if may_start() else 0
            except Exception as error:
                _log.error(f"a delivery has to wait: {error}", extra=about(rung.bell.delivery))
                again = doorbell_retry_delay(rung.message)
            if again is not None:
                return self._hide([(rung.message, again), *((each, 0) for each in renewal.messages[1:])])
            self._delete(rung.message)
        return {}

    def _handle(self, rung: Rung, renewal: "_Renewal") -> float | None:
        """After how many seconds its message should come again, if at all."""
        renewal.renew_if_due()
        consumer, caller = self.duty.current()
        move, delivery, leased = self.receipts.take(rung.bell.delivery)
        if delivery:
            call = self._start(caller, rung.bell, delivery)
            answer = self._await(call, delivery, consumer.timeout_seconds, renewal)
            move = self.receipts.record(delivery, answer, leased=leased)
        longest = longest_hold(move.delivery, ordered=rung.bell.order_key is not None)
        return move.again_in(self._stack.now(), longest)

    def _start(self, caller: Caller, bell: Doorbell, delivery: Delivery) -> Future[Answer]:
        call: Future[Answer] = Future()
        # A daemon, unlike a pool's thread, cannot keep the process from ending.
        threading.Thread(
            target=lambda: call.set_result(attempt(self._stack, caller, bell, delivery)), daemon=True
        ).start()
        return call

    def _await(self, call: Future[Answer], delivery: Delivery, timeout: float, renewal: "_Renewal") -> Answer:
        end = time.monotonic() + timeout + self.duty.slack_seconds
        while (left := end - time.monotonic()) > 0:
            if wait([call], min(left, renewal.due_in)).done:
                return call.result()
            if renewal.renew_if_due():
                self.receipts.extend(delivery)
        self.overrunning.add(call)
        call.add_done_callback(lambda _: self._ended_late(call, delivery))
        return mishap(delivery, Answer(kind="failed", detail=f"timed out after {timeout:g} s"))

    def _ended_late(self, call: Future[Answer], delivery: Delivery) -> None:
        try:
            if call.result().kind == "completed":  # which spares a retry that has not yet begun
                self.receipts.record(delivery, call.result(), leased=True)
        finally:
            self.overrunning.discard(call)

    def _delete(self, message: Message) -> None:
        try:
            self._stack.queues.delete([message])
        except (BotoCoreError, ClientError) as error:
            _log.warning(f"a message was not deleted, and will come again: {error}")

    def _hide(self, waits: Sequence[tuple[Message, float]]) -> Kept:
        try:
            self._stack.queues.hide(waits)
        except (BotoCoreError, ClientError) as error:
            _log.warning(f"a message keeps its old visibility timeout: {error}")
        return {message.id: self._stack.now() + seconds for message, seconds in waits}


class _Renewal:
    """Keeps a chain's messages hidden, those that wait their turn too."""

    def __init__(self, seconds: float, hide: Callable[[Sequence[tuple[Message, float]]], object]) -> None:
        self.messages: list[Message] = []
        self._seconds = seconds
        self._hide = hide
        self._due = time.monotonic() + seconds / 3

    @property
    def due_in(self) -> float:
        return max(0, self._due - time.monotonic())

    def renew_if_due(self) -> bool:
        if self.due_in:
            return False
        self._due = time.monotonic() + self._seconds / 3
        self._hide([(message, self._seconds) for message in self.messages])
        return True
