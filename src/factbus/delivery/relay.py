"""Answers a batch of doorbells for push consumers: lease, call, settle."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

import msgspec
from msgspec.structs import replace

from factbus.aws.concurrently import concurrently
from factbus.aws.lambda_runtime import Again, doorbell_retry_delay
from factbus.aws.queues import Message
from factbus.aws.stack import Stack
from factbus.aws.table import NewerFormatError
from factbus.delivery.attempt import Caller, attempt, mishap
from factbus.delivery.callers import HttpCallers
from factbus.delivery.circuit import admitted, note_answers
from factbus.delivery.hearing import Heard, Wait, hand_back, hear, in_whole_messages, put_back
from factbus.delivery.ledger import Ledger, Move
from factbus.domain.answer import Answer
from factbus.domain.delivery import Delivery
from factbus.domain.layout import BATCH_SIZE
from factbus.domain.own_events import HEARTBEAT_CONSUMER

REMOVED = "the consumer was removed from the registry"
_SETTLING_SECONDS = 15  # kept back, from the deadline and in the lease, for recording the answers
_SLACK_SECONDS = 5  # for fetching secrets and large events
_SHARE_SECONDS = 1  # an invocation takes more than a batch only where that should be done so soon
_FLUSH_SECONDS = 0.5
_UNMADE = Answer(kind="unreachable", detail="not called: too little of its lease was left")
_LATE = Answer(kind="failed", detail="timed out: the answer did not end")
_log = logging.getLogger(__name__)

_Claimed = tuple[Heard, Delivery]


class _Pulse:
    """Takes heartbeats. That one arrives here is the proof that the whole path works."""

    def call(self, delivery: Delivery, body: bytes) -> Answer:
        return self.confirm(delivery)

    def confirm(self, delivery: Delivery) -> Answer:
        return Answer(kind="completed")


def _cut_short(call: Future[Answer], delivery: Delivery) -> Answer:
    if call.cancelled():
        return mishap(delivery, _UNMADE)
    # A server that drips its headers outlasts every socket timeout.
    return call.result() if call.done() else mishap(delivery, _LATE)


def _after_failure(name: str, heard: Sequence[Heard], error: Exception) -> Again:
    _log.error("doorbells will come again", exc_info=error, extra={"consumer": name})
    return {each.message.id: doorbell_retry_delay(each.message) for each in heard}


class Relay:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._ledger = Ledger(stack)
        self._callers = HttpCallers(stack)
        self._pace: dict[str, float] = {}
        """By consumer: how many calls a second it took, in the last batch that made any."""

    def handle(self, messages: Sequence[Message], deadline: float) -> Again:
        by_consumer: dict[str, list[Heard]] = defaultdict(list)  # the spare queue is shared
        again: Again = {}
        for message in messages:
            try:
                for each in hear(message):
                    by_consumer[each.bell.delivery.consumer].append(each)
            except msgspec.DecodeError:
                _log.error("dropped a message that is no doorbell", extra={"message_id": message.id})
            except NewerFormatError as error:
                _log.error(f"a doorbell is {error}", extra={"message_id": message.id})
                again[message.id] = doorbell_retry_delay(message)
        groups = list(by_consumer.items())
        results = concurrently(lambda group: self._serve(*group, deadline), groups)
        for (name, heard), result in zip(groups, results, strict=True):
            again |= _after_failure(name, heard, result) if isinstance(result, Exception) else result
        return again

    def _serve(self, name: str, heard: list[Heard], deadline: float) -> Again:
        if name == HEARTBEAT_CONSUMER:
            return self._deliver(name, _Pulse(), heard, 1, 1, deadline)
        live = self._stack.live_config.get()
        if name not in live.config.consumers:
            live = self._stack.live_config.get(fresh=True)
        consumer = live.config.consumers.get(name)
        if consumer is None:
            moves = self._ledger.bury([each.bell.delivery for each in heard], REMOVED)
            return put_back(self._stack, self._waits(heard, moves))
        if consumer.pulled:
            return {}  # a deploy gave it to a worker, and the sweep rings there
        heard = heard[: admitted(self._stack, name, len(heard))]
        caller = self._callers.get(live.config, name)
        threads = live.layout.threads(name, consumer.max_in_flight)
        return self._deliver(name, caller, heard, threads, consumer.timeout_seconds, deadline)

    def _deliver(
        self, name: str, caller: Caller, heard: list[Heard], threads: int, timeout: float, deadline: float
    ) -> Again:
        # A batch's worth may all time out, and must still be recorded before the deadline.
        seconds_left = deadline - self._stack.now() - _SETTLING_SECONDS - _SLACK_SECONDS
        room = threads * max(0, int(seconds_left // timeout))
        sure = min(in_whole_messages(heard, BATCH_SIZE), room)
        likely = int(self._pace.get(name, 0) * _SHARE_SECONDS) if sure else 0
        kept = in_whole_messages(heard, likely) if likely > sure else sure
        heard, handed_back = heard[:kept], hand_back(self._stack, heard[kept:])
        calling_seconds = math.ceil(sure / threads) * timeout + _SLACK_SECONDS
        try:
            waits = self._work(name, caller, heard, threads, timeout, calling_seconds)
        except Exception as error:  # what was handed back is no longer ours to hide
            return handed_back | _after_failure(name, heard, error)
        return handed_back | put_back(self._stack, waits)

    def _work(
        self,
        name: str,
        caller: Caller,
        heard: list[Heard],
        threads: int,
        timeout: float,
        calling_seconds: float,
    ) -> list[Wait]:
        started = self._stack.now()
        claims = self._ledger.claim(
            [each.bell.delivery for each in heard], calling_seconds + _SETTLING_SECONDS
        )
        claimed: list[_Claimed] = []
        waits: list[Wait] = []
        for each, (move, mine) in zip(heard, claims, strict=True):
            if mine and move.delivery:
                claimed.append((each, move.delivery))
            else:
                waits += self._waits([each], [move])
        answers: list[Answer] = []
        for answered in self._call(caller, claimed, threads, timeout, started + calling_seconds):
            tried = [(delivery, answer) for (_, delivery), answer in answered]
            waits += self._waits([each for (each, _), _ in answered], self._ledger.settle(tried))
            note_answers(self._stack, name, [each for each in tried if each[1] is not _UNMADE])
            answers += [answer for delivery, answer in tried if delivery.state == "running"]
        if answers:  # a look at an acknowledged one, or a failure, may be quick where the work is slow
            taken = sum(answer.taken for answer in answers)
            self._pace[name] = taken / max(self._stack.now() - started, 0.001)
        return waits

    def _call(
        self, caller: Caller, claimed: list[_Claimed], threads: int, timeout: float, calls_end: float
    ) -> Iterator[list[tuple[_Claimed, Answer]]]:
        """Yields answers in groups as they come, so that a slow call holds up no other receipt."""

        def in_time(heard: Heard, delivery: Delivery) -> Answer:
            # A call that could outlast its lease could be made again while it runs.
            if self._stack.now() + timeout > calls_end:
                return mishap(delivery, _UNMADE)
            return attempt(self._stack, caller, heard.bell, delivery)

        pool = ThreadPoolExecutor(threads)
        pending = {pool.submit(in_time, *each): each for each in claimed}
        while pending:
            if done := wait(pending, timeout=_FLUSH_SECONDS).done:
                yield [(pending.pop(future), future.result()) for future in done]
            if self._stack.now() >= calls_end:
                break
        pool.shutdown(wait=False, cancel_futures=True)
        if pending:
            yield [(each, _cut_short(future, each[1])) for future, each in pending.items()]

    def _waits(self, heard: Sequence[Heard], moves: Sequence[Move]) -> Iterator[Wait]:
        """Those that must come again, each with its row as it now stands."""
        now = self._stack.now()
        for each, move in zip(heard, moves, strict=True):
            if move.delivery and (seconds := move.again_in(now)) is not None:
                yield each._replace(bell=replace(each.bell, delivery=move.delivery)), seconds
