"""A plain HTTP consumer: 202 acknowledges, and any other 2xx completes."""

from factbus.aws.stack import Stack
from factbus.delivery.http import NoReplyError
from factbus.delivery.signed_post import SignedPost, refusal_in, result_in
from factbus.domain import cloudevent, jsontext
from factbus.domain.answer import Answer
from factbus.domain.config.webhook import HttpConsumer, WebhookConsumer
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event


class WebhookCaller:
    def __init__(self, stack: Stack, consumer: HttpConsumer) -> None:
        self._consumer = consumer
        self._post = SignedPost(stack, consumer)

    def call(self, delivery: Delivery, body: bytes) -> Answer:
        headers = {}
        if isinstance(self._consumer, WebhookConsumer) and self._consumer.format == "cloudevents":
            body = jsontext.dumps(cloudevent.to_cloudevent(Event.parse(jsontext.loads(body))))
            headers["Content-Type"] = cloudevent.CONTENT_TYPE
        try:
            reply = self._post.send(self._consumer.url, delivery, body, headers)
        except NoReplyError as failure:
            return failure.answer
        if not 200 <= reply.status < 300:
            return refusal_in(reply)
        if reply.status != 202:
            return Answer(kind="completed", detail=f"HTTP {reply.status}", result=result_in(reply, delivery))
        if self._consumer.reports_back:
            return Answer(
                kind="acknowledged", detail="HTTP 202", retry_after=self._consumer.completion_timeout
            )
        return Answer(kind="unconfirmed", detail="HTTP 202")

    def confirm(self, delivery: Delivery) -> Answer:
        return self._post.awaiting_report(delivery)
