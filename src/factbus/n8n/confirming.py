"""Learns how a workflow that n8n has taken ended. Not knowing is never a reason to run it again."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from factbus.aws.stack import Stack
from factbus.delivery.signed_post import SignedPost, result_of
from factbus.domain import jsontext
from factbus.domain.answer import Answer
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.delivery import Delivery, Step
from factbus.domain.n8n_execution import Execution
from factbus.errors import FactbusError
from factbus.n8n.api import N8nApi, TooLargeError

_SEARCHING = "; looking for its execution"
_CLOCK_SKEW = 5
_LATE_START_SECONDS = 10  # a busy n8n may start a call that its caller has given up on
_CRASH_DOUBT_SECONDS = 60
_MOST_SEARCHED = 200
_MOST_LATER, _MOST_RESUMED = 2000, 20
_log = logging.getLogger(__name__)


class Confirming:
    def __init__(self, stack: Stack, consumer: N8nConsumer, post: SignedPost) -> None:
        self._stack = stack
        self._consumer = consumer
        self._post = post

    def acknowledged(self, execution_id: str | None) -> Answer:
        consumer = self._consumer
        taken = f"execution {execution_id}" if execution_id else "the workflow started"
        answer = Answer(kind="acknowledged", detail=taken, execution_id=execution_id)
        if execution_id and consumer.api_key_secret:
            return answer
        if consumer.reports_back:
            return replace(answer, retry_after=consumer.completion_timeout)
        fix = "name an API key in `api_key_secret`" if execution_id else "make it answer with its executionId"
        return replace(answer, kind="unconfirmed", detail=f"{taken}; to learn its end, {fix}")

    def unanswered(self, failure: Answer) -> Answer:
        return Answer(kind="acknowledged", detail=failure.detail + _SEARCHING)

    def outcome(self, delivery: Delivery) -> Answer:
        taken = next(step for step in reversed(delivery.steps) if step.what == "acknowledged")
        answered = not taken.detail.endswith(_SEARCHING)
        if answered and not (delivery.execution_id and self._consumer.api_key_secret):
            return self._unknowable(delivery, "its execution cannot be looked up")
        api = N8nApi.of(self._stack, self._consumer, self._post.http, self._consumer.timeout_seconds)
        try:
            return (
                self._by_id(api, delivery) if delivery.execution_id else self._by_search(api, delivery, taken)
            )
        except FactbusError as error:
            extra = {"delivery": str(delivery.key), "reason": str(error)}
            _log.warning("an outcome is not known yet", extra=extra)
            return self._wait_on(delivery, str(error), delivery.execution_id)

    def _by_id(self, api: N8nApi, delivery: Delivery) -> Answer:
        named = f"execution {delivery.execution_id}"
        execution = api.execution(delivery.execution_id or "")
        if execution is None:
            return self._unknowable(
                delivery, f"n8n has not kept {named}: let the workflow save its executions"
            )
        if not self._is_plausible(execution, delivery):
            # A last node's result may hold the id of some other execution.
            execution = _with_data(api, execution)
            if execution.status != "crashed" and not _was_called_for(execution, delivery):
                return self._unknowable(delivery, f"the workflow answered with {named}, which is not its own")
        return self._by_status(api, delivery, execution)

    def _is_plausible(self, execution: Execution, delivery: Delivery) -> bool:
        started = execution.started_at
        earlier = started and started.timestamp() < (delivery.started_at or 0) - _CLOCK_SKEW
        return not earlier and self._consumer.workflow_id in (None, str(execution.workflow_id))

    def _by_search(self, api: N8nApi, delivery: Delivery, gave_up: Step) -> Answer:
        last_start, asked_at = gave_up.at + _LATE_START_SECONDS, self._stack.now()
        span = (gave_up.at - (gave_up.seconds or 0) - _CLOCK_SKEW, last_start + _CLOCK_SKEW)
        with suppress(TooLargeError):
            for execution in _candidates(api, self._consumer.workflow_id, span):
                if _was_called_for(execution, delivery):
                    return self._by_status(api, delivery, execution)
        if asked_at < last_start:
            return Answer(kind="acknowledged")
        return Answer(
            kind="failed", detail=gave_up.detail.replace(_SEARCHING, ", and no execution of it was found")
        )

    def _by_status(self, api: N8nApi, delivery: Delivery, execution: Execution) -> Answer:
        if execution.failed and execution.retry_success_id:  # someone retried it in n8n
            execution = api.execution(execution.retry_success_id) or execution
        named = f"execution {execution.id}"
        if not execution.ended or self._may_outlive_its_crash(delivery, execution):
            return self._wait_on(delivery, f"{named} is {execution.status}", str(execution.id))
        if execution.failed or delivery.wants_outcome:
            execution = _with_data(api, execution)
        ended = Answer(kind="completed", execution_id=str(execution.id), seconds=execution.seconds)
        if execution.succeeded:
            # Another process may have made the call, and the secret may have rotated since.
            auth = self._consumer.auth
            token = execution.header(auth.header.lower()) if auth else None
            output = self._post.redacted(jsontext.dumps(execution.output), token or "")
            return replace(ended, detail=f"{named} succeeded", result=result_of(output, delivery))
        # The error's message stays in n8n, as it may quote the event.
        where = f" at the node {execution.last_node[:100]}" if execution.last_node else ""
        how = {"error": "failed", "canceled": "was canceled"}.get(execution.status, execution.status)
        return replace(ended, kind="failed", detail=f"{named} {how}{where}", processed=True)

    def _may_outlive_its_crash(self, delivery: Delivery, execution: Execution) -> bool:
        """n8n takes calls while it still marks what a restart left running, and so marks live runs too."""
        started = execution.started_at.timestamp() if execution.started_at else 0
        doubted_for = max(_CRASH_DOUBT_SECONDS, self._consumer.timeout_seconds)
        believed_at = min(max(started, delivery.started_at or 0) + doubted_for, delivery.give_up_at)
        return execution.status == "crashed" and self._stack.now() < believed_at

    def _wait_on(self, delivery: Delivery, why: str, execution_id: str | None) -> Answer:
        if self._stack.now() < delivery.give_up_at:
            return Answer(kind="acknowledged", detail=why, execution_id=execution_id)
        if execution_id is None:  # nothing says that it ever started
            return Answer(kind="refused", detail=f"the call got no answer, and until max_wait {why}")
        return Answer(kind="unconfirmed", detail=f"no end within max_wait: {why}", execution_id=execution_id)

    def _unknowable(self, delivery: Delivery, why: str) -> Answer:
        if self._consumer.reports_back:
            return self._post.awaiting_report(delivery)
        return Answer(kind="unconfirmed", detail=why)


def _candidates(api: N8nApi, workflow_id: str | None, span: tuple[float, float]) -> Iterator[Execution]:
    """For a call made within `span`. In the order of a run's life, so one that moves on is still met."""
    yield from islice(api.executions(workflow_id, status="new", data=True), _MOST_SEARCHED)
    yield from islice(api.executions(workflow_id, status="running", data=True), _MOST_SEARCHED)
    yield from islice(api.executions(workflow_id, span=span, data=True), _MOST_SEARCHED)
    # What n8n had queued when it went down, it runs once it is back. Those have the lowest ids since.
    later = islice(api.executions(workflow_id, span=(span[1], None)), _MOST_LATER)
    yield from (_with_data(api, each) for each in reversed(deque(later, _MOST_RESUMED)))


def _with_data(api: N8nApi, execution: Execution) -> Execution:
    if execution.data is None:
        with suppress(TooLargeError):
            return api.execution(execution.id, data=True) or execution
    return execution


def _was_called_for(execution: Execution, delivery: Delivery) -> bool:
    """By this very attempt: earlier ones had the same key."""
    signed_at = execution.header("webhook-timestamp") or ""
    this_attempt = signed_at.isdecimal() and int(signed_at) >= int(delivery.started_at or 0)
    return this_attempt and execution.header("webhook-id") == str(delivery.key)
