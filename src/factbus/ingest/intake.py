"""Ingests a batch from an intake queue. One bad record never fails the others."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from factbus.aws.concurrently import concurrently
from factbus.aws.facts import Known
from factbus.aws.lambda_runtime import Again, retry_delay
from factbus.aws.live_config import Live
from factbus.aws.queues import FULL_BATCH, Message
from factbus.aws.stack import Stack
from factbus.aws.topping_up import topped_up
from factbus.domain.arrival import Arrival, read_arrival
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.layout import CATCH_ALL_DELAY_SECONDS, INTAKE_BATCH
from factbus.ingest.admission import envelope_of, key_of
from factbus.ingest.examination import Admitted, Finding, judge, record_all
from factbus.ingest.following_up import follow_up, tally
from factbus.ingest.refusals import leave_traces

_LIKELY_COPY_SECONDS = CATCH_ALL_DELAY_SECONDS - 0.5
_BACKLOG_SECONDS = 0.25
_RECORDING_SECONDS = 12  # enough for the largest payload, or a turn at a contended incident
_log = logging.getLogger(__name__)


class _Opened(NamedTuple):
    message: Message
    arrival: Arrival
    event: Event | None = None
    fault: str = ""
    """Why it has no event."""

    @property
    def is_large(self) -> bool:
        return bool(self.event and self.event.ref)

    @property
    def has_cause(self) -> bool:
        return bool(self.event and self.event.causation_id)


class Intake:
    def __init__(self, stack: Stack, largest_batch: int = INTAKE_BATCH) -> None:
        self._stack = stack
        self._largest_batch = largest_batch

    def handle(self, messages: Sequence[Message], deadline: float) -> Again:
        if self._behind(messages):
            return topped_up(self._stack, messages, self._largest_batch, deadline, self._handle)
        return self._handle(messages, deadline)

    def _behind(self, messages: Sequence[Message]) -> bool:
        """A full batch that has had to wait, so more are likely waiting."""
        if len(messages) < FULL_BATCH:
            return False
        delay = CATCH_ALL_DELAY_SECONDS if messages[0].queue == self._stack.names.intake("catch-all") else 0
        return self._stack.now() - max(each.sent_at for each in messages) > delay + _BACKLOG_SECONDS

    def _handle(self, messages: Sequence[Message], deadline: float) -> Again:
        stack = self._stack
        opened = [self._open(message) for message in messages]
        # An alert may be due to an `apply` of a moment ago, which also brought its route.
        live = stack.live_config.get(fresh=any(each.arrival.trusted for each in opened))
        batch = _Batch(stack, live, self._already_recorded(opened), deadline - _RECORDING_SECONDS)
        again = batch.ingest([each for each in opened if not each.is_large])
        for each in opened:
            if each.is_large:  # one at a time: parsed, a 16 MiB payload takes many times that
                again |= batch.ingest([each]) if stack.now() < batch.last_start else {each.message.id: 0}
        tally(stack, batch.counts)
        return again

    def _open(self, message: Message) -> _Opened:
        trusted = message.queue == self._stack.names.intake("private")
        arrival = read_arrival(message.body, message.id, message.sent_at, trusted=trusted)
        try:
            return _Opened(message, arrival, envelope_of(arrival))
        except InvalidEventError as error:
            return _Opened(message, arrival, fault=str(error))

    def _already_recorded(self, opened: Sequence[_Opened]) -> dict[str, Known]:
        """A read costs far less than a cancelled transaction. Only a lone new event goes without."""
        if len(opened) == 1 and opened[0].arrival.accepted_at >= self._stack.now() - _LIKELY_COPY_SECONDS:
            return {}
        return self._stack.facts.known(key_of(each.event) for each in opened if each.event)


class _Batch:
    def __init__(self, stack: Stack, live: Live, known: dict[str, Known], last_start: float) -> None:
        self._stack, self._live, self._known = stack, live, known
        self.last_start = last_start
        """What has not begun to be recorded by then comes again."""
        self.counts: Counter[str] = Counter()

    def ingest(self, opened: Sequence[_Opened]) -> Again:
        judged = concurrently(self._judged, opened, waits=lambda each: each.has_cause)
        again: Again = {}
        findings = []
        for (message, _, event, _), result in zip(opened, self._concluded(judged), strict=True):
            if isinstance(result, Exception):
                extra = {"correlation_id": event and event.correlation_id}
                _log.error("the event will come again", exc_info=result, extra=extra)
                again[message.id] = retry_delay(message)
            else:
                findings.append(result)
        follow_up(self._stack, findings, self.counts)
        return again

    def _judged(self, opened: _Opened) -> Finding | Admitted:
        _, arrival, event, fault = opened
        if event is None:
            return Finding("rejected", arrival, reason=fault)
        return judge(self._stack, self._live, arrival, event, self._known.get(key_of(event)))

    def _concluded(self, judged: Sequence[Finding | Admitted | Exception]) -> list[Finding | Exception]:
        """Records what was admitted, and leaves the trace of what made no fact."""
        admitted = [each for each in judged if isinstance(each, Admitted)]
        recorded = iter(record_all(self._stack, admitted, self.last_start))
        found = [next(recorded) if isinstance(each, Admitted) else each for each in judged]
        factless = {
            at: each
            for at, each in enumerate(found)
            if isinstance(each, Finding) and each.outcome not in ("recorded", "copy")
        }
        traced = leave_traces(self._stack, self._live, [*factless.values()])
        for at, finding in zip(factless, traced, strict=True):
            found[at] = finding
        return found
