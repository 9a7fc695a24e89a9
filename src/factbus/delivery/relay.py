"""Answers a batch of doorbells for push consumers: lease, call, settle."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import msgspec

from factbus.aws.concurrently import concurrently
from factbus.aws.lambda_runtime import Again, retry_delay
from factbus.aws.queues import Message, read_content
from factbus.aws.stack import Stack
from factbus.delivery.attempt import Caller, attempt
from factbus.delivery.callers import HttpCallers
from factbus.delivery.circuit import admitted, note_answers
from factbus.delivery.ledger import Ledger, Move
from factbus.domain.answer import Answer
from factbus.domain.delivery import Delivery
from factbus.domain.doorbell import Doorbell
from factbus.domain.own_events import HEARTBEAT_CONSUMER

REMOVED = "the consumer was removed from the registry"
_SETTLING_SECONDS = 15  # kept back, from the deadline and in the lease, for recording the answers
_SLACK_SECONDS = 5  # for fetching secrets and large events
_FLUSH_SECONDS = 0.5
_UNMADE = Answer(kind="unreachable", detail="not called: too little of its lease was left")
_log = logging.getLogger(__name__)

_Rung = tuple[Message, Doorbell]
_Claimed = tuple[Message, Doorbell, Delivery]


class _Pulse:
    """Takes heartbeats. That one arrives here is the proof that the whole path works."""

    def call(self, delivery: Delivery, body: bytes) -> Answer:
        return self.confirm(delivery)

    def confirm(self, delivery: Delivery) -> Answer:
        return Answer(kind="completed")


class Relay:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._ledger = Ledger(stack)
        self._callers = HttpCallers(stack)

    def handle(self, messages: Sequence[Message], deadline: float) -> Again:
        by_consumer: dict[str, list[_Rung]] = defaultdict(list)  # the spare queue is shared
        for message in messages:
            try:
                bell = read_content(message, Doorbell)
            except msgspec.DecodeError:
                _log.error("dropped a message that is no doorbell", extra={"message_id": message.id})
            else:
                by_consumer[bell.delivery.consumer].append((message, bell))
        groups = list(by_consumer.items())
        again: Again = {}
        results = concurrently(lambda group: self._serve(*group, deadline), groups)
        for (name, rung), result in zip(groups, results, strict=True):
            if isinstance(result, Exception):
                _log.error("doorbells will come again", exc_info=result, extra={"consumer": name})
                result = {message.id: retry_delay(message) for message, _ in rung}
            again |= result
        return again

    def _serve(self, name: str, rung: list[_Rung], deadline: float) -> Again:
        if name == HEARTBEAT_CONSUMER:
            return self._deliver(name, _Pulse(), rung, 1, 1, deadline)
        live = self._stack.live_config.get()
        if name not in live.config.consumers:
            live = self._stack.live_config.get(fresh=True)
        consumer = live.config.consumers.get(name)
        if consumer is None:
            return self._again(rung, self._ledger.bury([bell.delivery for _, bell in rung], REMOVED))
        if consumer.pulled:
            return {}  # a deploy gave it to a worker, and the sweep rings there
        rung = rung[: admitted(self._stack, name, len(rung))]
        caller = self._callers.get(live.config, name)
        threads = live.layout.threads(name, consumer.max_in_flight)
        return self._deliver(name, caller, rung, threads, consumer.timeout_seconds, deadline)

    def _deliver(
        self, name: str, caller: Caller, rung: list[_Rung], threads: int, timeout: float, deadline: float
    ) -> Again:
        # Lease no more than could all time out and still be recorded before the deadline.
        seconds_left = deadline - self._stack.now() - _SETTLING_SECONDS - _SLACK_SECONDS
        fitting = threads * max(0, int(seconds_left // timeout))
        again: Again = {message.id: 0 for message, _ in rung[fitting:]}
        rung = rung[:fitting]
        calling_seconds = math.ceil(len(rung) / threads) * timeout + _SLACK_SECONDS
        calls_end = self._stack.now() + calling_seconds
        claims = self._ledger.claim([bell.delivery for _, bell in rung], calling_seconds + _SETTLING_SECONDS)
        claimed: list[_Claimed] = []
        for (message, bell), (move, mine) in zip(rung, claims, strict=True):
            if mine and move.delivery:
                claimed.append((message, bell, move.delivery))
            else:
                again |= self._again([(message, bell)], [move])
        for answered in self._call(caller, claimed, threads, timeout, calls_end):
            tried = [(delivery, answer) for (_, _, delivery), answer in answered]
            again |= self._again([each[:2] for each, _ in answered], self._ledger.settle(tried))
            note_answers(self._stack, name, [each for each in tried if each[1] is not _UNMADE])
        return again

    def _call(
        self, caller: Caller, claimed: list[_Claimed], threads: int, timeout: float, calls_end: float
    ) -> Iterator[list[tuple[_Claimed, Answer]]]:
        """Yields answers in groups as they come, so that a slow call holds up no other receipt."""

        def in_time(bell: Doorbell, delivery: Delivery) -> Answer:
            # A call that could outlast its lease could be made again while it runs.
            if self._stack.now() + timeout > calls_end:
                return _UNMADE
            return attempt(self._stack, caller, bell, delivery)

        pool = ThreadPoolExecutor(threads)
        pending = {pool.submit(in_time, *each[1:]): each for each in claimed}
        while pending:
            if done := wait(pending, timeout=_FLUSH_SECONDS).done:
                yield [(pending.pop(future), future.result()) for future in done]
            if self._stack.now() >= calls_end:
                break
        pool.shutdown(wait=False, cancel_futures=True)
        if pending:
            # A server that drips its headers outlasts every socket timeout.
            late = Answer(kind="failed", detail="timed out: the answer did not end")
            yield [
                (each, _UNMADE if future.cancelled() else future.result() if future.done() else late)
                for future, each in pending.items()
            ]

    def _again(self, rung: Sequence[_Rung], moves: Sequence[Move]) -> Again:
        now = self._stack.now()
        waits = {message.id: move.again_in(now) for (message, _), move in zip(rung, moves, strict=True)}
        return {message_id: seconds for message_id, seconds in waits.items() if seconds is not None}
