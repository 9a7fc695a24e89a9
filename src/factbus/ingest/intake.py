"""Ingests a batch from an intake queue. One bad record never fails the others."""

import logging
from collections import Counter
from collections.abc import Sequence

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.concurrently import concurrently
from factbus.aws.facts import Known
from factbus.aws.lambda_runtime import Again, retry_delay
from factbus.aws.live_config import Live
from factbus.aws.queues import Message
from factbus.aws.stack import Stack
from factbus.delivery.ringing import ring
from factbus.domain.arrival import Arrival, read_arrival
from factbus.domain.event import SYSTEM_CATEGORY, Event, InvalidEventError
from factbus.domain.own_events import HEARTBEAT
from factbus.ingest.admission import envelope_of, key_of
from factbus.ingest.examination import Admitted, Finding, judge, record_all
from factbus.ingest.refusals import leave_traces

_LIKELY_COPY_SECONDS = 1.5  # a little under the catch-all's delay
_LARGE_EVENT_SECONDS = 12
_log = logging.getLogger(__name__)

_Opened = tuple[Arrival, Event | InvalidEventError]
_Judged = Finding | Admitted | Exception


class Intake:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack

    def handle(self, messages: Sequence[Message], deadline: float) -> Again:
        opened = {message.id: self._open(message) for message in messages}
        # An alert may be due to an `apply` of a moment ago, which also brought its route.
        live = self._stack.live_config.get(fresh=any(arrival.trusted for arrival, _ in opened.values()))
        known = self._already_recorded(list(opened.values()))
        large = [each for each in messages if getattr(opened[each.id][1], "ref", None)]
        ordinary = [each for each in messages if each not in large]
        counts: Counter[str] = Counter()
        again = self._ingest(live, ordinary, opened, known, counts)
        for message in large:  # one at a time: parsed, a 16 MiB payload takes many times that
            if deadline - self._stack.now() < _LARGE_EVENT_SECONDS:
                again[message.id] = 0
            else:
                again |= self._ingest(live, [message], opened, known, counts)
        tally(self._stack, counts)
        return again

    def _open(self, message: Message) -> _Opened:
        trusted = message.queue == self._stack.names.intake("private")
        arrival = read_arrival(message.body, message.id, message.sent_at, trusted=trusted)
        try:
            return arrival, envelope_of(arrival)
        except InvalidEventError as error:
            return arrival, error

    def _already_recorded(self, opened: Sequence[_Opened]) -> dict[str, Known]:
        """A read costs far less than a cancelled transaction. Only a lone new event goes without."""
        if len(opened) == 1 and opened[0][0].accepted_at >= self._stack.now() - _LIKELY_COPY_SECONDS:
            return {}
        return self._stack.facts.known(key_of(event) for _, event in opened if isinstance(event, Event))

    def _ingest(
        self,
        live: Live,
        messages: Sequence[Message],
        opened: dict[str, _Opened],
        known: dict[str, Known],
        counts: Counter[str],
    ) -> Again:
        def judged(message: Message) -> Finding | Admitted:
            arrival, event = opened[message.id]
            if isinstance(event, InvalidEventError):
                return Finding("rejected", arrival, reason=str(event))
            return judge(self._stack, live, arrival, event, known.get(key_of(event)))

        def has_cause(message: Message) -> bool:
            return bool(getattr(opened[message.id][1], "causation_id", None))

        results = concurrently(judged, messages, waits=has_cause)
        again: Again = {}
        findings = []
        for message, result in zip(messages, self._concluded(live, results), strict=True):
            if isinstance(result, Exception):
                extra = {"correlation_id": getattr(opened[message.id][1], "correlation_id", None)}
                _log.error("the event will come again", exc_info=result, extra=extra)
                again[message.id] = retry_delay(message)
            else:
                findings.append(result)
        follow_up(self._stack, findings, counts)
        return again

    def _concluded(self, live: Live, judged: Sequence[_Judged]) -> list[Finding | Exception]:
        """Records what was admitted, and leaves the trace of what made no fact."""
        recorded = iter(record_all(self._stack, [each for each in judged if isinstance(each, Admitted)]))
        found = [next(recorded) if isinstance(each, Admitted) else each for each in judged]
        factless = {
            at: each
            for at, each in enumerate(found)
            if isinstance(each, Finding) and each.outcome not in ("recorded", "copy")
        }
        for at, traced in zip(factless, leave_traces(self._stack, live, [*factless.values()]), strict=True):
            found[at] = traced
        return found


def follow_up(stack: Stack, findings: Sequence[Finding], counts: Counter[str]) -> None:
    """Rings for what was recorded, logs each finding, and adds it to `counts`."""
    if rings := [each for finding in findings if finding.recording for each in finding.recording.rings]:
        ring(stack, stack.live_config.latest().layout, rings)
    if copies := sum(finding.outcome == "copy" for finding in findings):
        _log.info("dropped copies", extra={"count": copies})
    for finding in findings:
        event = finding.event
        if finding.outcome == "copy":
            continue
        extra = {
            "correlation_id": event and event.correlation_id,
            "event": event and event.name,
            "bus_id": finding.arrival.bus_id,
            "reason": finding.reason or None,
        }
        _log.log(logging.WARNING if finding.reason else logging.INFO, finding.outcome, extra=extra)
        if finding.recording is None:
            counts[finding.outcome] += 1
        elif (fact := finding.recording.fact).event.name != HEARTBEAT:
            counts[f"events.{fact.event.category}"] += 1
            if not fact.decision.chosen and fact.event.category != SYSTEM_CATEGORY:
                counts["unrouted"] += 1


def tally(stack: Stack, counts: Counter[str]) -> None:
    try:
        if counts:
            stack.tallies.add_for_system(stack.now(), counts)
    except (BotoCoreError, ClientError):
        _log.exception("counters were not updated")
