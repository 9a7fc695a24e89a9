"""Calls one n8n workflow, and says whether it ran."""

import logging
import threading
from contextlib import suppress

from botocore.exceptions import BotoCoreError, ClientError
from msgspec.structs import replace

from factbus.aws.n8n_notes import N8nNotes
from factbus.aws.stack import Stack
from factbus.delivery.http import NoReplyError, Reply
from factbus.delivery.signed_post import SignedPost, result_in
from factbus.domain.answer import Answer
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.delivery import Delivery
from factbus.domain.n8n_workflow import workflow_of
from factbus.errors import FactbusError
from factbus.n8n import replies
from factbus.n8n.api import N8nApi
from factbus.n8n.confirming import Confirming

SETTLING_SECONDS = 15
"""n8n reports ready before it has registered its webhooks, so one must stay missing this long."""
_LONGEST_GAP = 120
_GLANCE_SECONDS = 3  # for a question on the side of a call, which the lease has to cover
_DEFINITION_SECONDS = 60
_GATEWAY_TIMEOUTS = (504, 524)
_log = logging.getLogger(__name__)


class N8nCaller:
    def __init__(self, stack: Stack, name: str, consumer: N8nConsumer) -> None:
        self._stack = stack
        self._name = name
        self._consumer = consumer
        self._post = SignedPost(stack, consumer)
        self._notes = N8nNotes(stack.state_table, name)
        self._confirming = Confirming(stack, consumer, self._post)
        self._live = consumer.mode == "live"
        self._lock = threading.Lock()
        self._early, self._read_again_at = False, 0.0

    def call(self, delivery: Delivery, body: bytes) -> Answer:
        try:
            reply = self._post.send_unredacted(self._consumer.called_url, delivery, body)
        except NoReplyError as failure:
            answer = failure.answer
            if answer.kind == "failed":
                answer = self._unanswered(answer)
        else:
            if replies.is_absence(reply):
                return self._absent(reply)
            answer = self._answer_to(reply, delivery, len(body))
        if delivery.waits or answer.kind == "unreachable":
            self._end_absence()
        return answer

    def confirm(self, delivery: Delivery) -> Answer:
        return self._confirming.outcome(delivery)

    def _answer_to(self, reply: Reply, delivery: Delivery, sent_bytes: int) -> Answer:
        answer = replies.read_reply(reply, sent_bytes)
        if reply.status in _GATEWAY_TIMEOUTS:
            return self._unanswered(answer)
        if answer.kind not in ("completed", "acknowledged"):
            return answer
        if not self._live:
            return Answer(kind="shadowed", detail="taken by the shadow receiver")
        if answer.kind == "completed" and reply.status == 500:
            return answer
        if answer.kind == "completed" and not self._responds_early():
            shown = reply._replace(body=self._post.redacted(reply.body))
            return replace(answer, result=result_in(shown, delivery))
        return self._confirming.acknowledged(answer.execution_id)

    def _unanswered(self, failure: Answer) -> Answer:
        """The workflow may well be running, so look for its execution before calling it again."""
        if self._live and self._consumer.api_key_secret:
            return self._confirming.unanswered(failure)
        return failure

    def _absent(self, reply: Reply) -> Answer:
        if self._live and self._consumer.has_test_url:
            return Answer(kind="refused", detail=f"HTTP 404: {replies.TEST_URL_FIX}")
        if self._api().is_starting():
            self._end_absence()
            return replies.STARTING
        why = f"HTTP 404: {replies.why_absent(reply, self._consumer)}"
        # Kept for the consumer and not for each delivery, as an open circuit lets few of them try.
        if self._notes.note_absence(self._stack.now(), _LONGEST_GAP) >= SETTLING_SECONDS:
            return Answer(kind="refused", detail=why)
        return Answer(kind="unreachable", detail=f"{why} (or n8n has only just started)")

    def _end_absence(self) -> None:
        with suppress(BotoCoreError, ClientError, FactbusError):  # the call's answer matters more
            self._notes.end_absence()

    def _responds_early(self) -> bool:
        """An early answer can look just like a last node's. Only the workflow's definition tells."""
        consumer = self._consumer
        if consumer.responds_early or not consumer.api_key_secret:
            return consumer.responds_early
        with self._lock:
            if self._stack.now() >= self._read_again_at:
                try:
                    self._early, good_for = self._read_definition(), _DEFINITION_SECONDS
                except (BotoCoreError, ClientError, FactbusError) as error:
                    extra, good_for = {"consumer": self._name, "reason": str(error)}, _GLANCE_SECONDS
                    _log.warning("the workflow was not read", extra=extra)
                self._read_again_at = self._stack.now() + good_for
            return self._early

    def _read_definition(self) -> bool:
        api, consumer = self._api(), self._consumer
        named = api.workflow(consumer.workflow_id) if consumer.workflow_id else None
        workflow = named or workflow_of(consumer, api.workflows())
        webhook = workflow.webhook_at(consumer.webhook_path) if workflow else None
        return bool(webhook and webhook.responds_early)

    def _api(self) -> N8nApi:
        return N8nApi.of(self._stack, self._consumer, self._post.http, _GLANCE_SECONDS)
