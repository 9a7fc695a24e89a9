"""The call that every HTTP consumer gets."""

import re
from collections.abc import Mapping

from factbus.aws.stack import Stack
from factbus.delivery.http import Http, NoReplyError, Reply
from factbus.domain import jsontext
from factbus.domain.answer import Answer, AnswerKind
from factbus.domain.config.webhook import HttpConsumer
from factbus.domain.delivery import Delivery
from factbus.domain.results import bounded_result, too_large_result
from factbus.domain.signing import signature_headers
from factbus.errors import FactbusError

_NOT_THERE = (429, 502, 503, 504)
_SIGNATURE = re.compile(rb"v1,[A-Za-z0-9+/]{43}=")


class SignedPost:
    def __init__(self, stack: Stack, consumer: HttpConsumer) -> None:
        self._stack = stack
        self._consumer = consumer
        self._tokens_sent: frozenset[str] = frozenset()
        self.http = Http(consumer.max_in_flight)

    def send(self, url: str, delivery: Delivery, body: bytes, headers: Mapping[str, str] = {}) -> Reply:
        """Raises NoReplyError. The reply's body never holds the auth secret, even if it was echoed."""
        reply = self.send_unredacted(url, delivery, body, headers)
        return reply._replace(body=self.redacted(reply.body))

    def send_unredacted(
        self, url: str, delivery: Delivery, body: bytes, headers: Mapping[str, str] = {}
    ) -> Reply:
        """For reading what the body says. Pass it through `redacted` before keeping any of it."""
        consumer, secrets = self._consumer, self._stack.secrets
        secret = secrets.get(consumer.signing_secret)
        try:
            signed = signature_headers(secret, str(delivery.key), self._stack.now(), body)
        except FactbusError as error:
            raise _unusable(consumer.signing_secret, str(error)) from None
        sent = {"Content-Type": "application/json", **headers, **signed}
        if consumer.auth:
            token = sent[consumer.auth.header] = secrets.get(consumer.auth.secret)
            if not (token.isascii() and token.isprintable()):
                raise _unusable(consumer.auth.secret, "a header takes one line of ASCII")
            self._tokens_sent |= {token}
        return self.http.request("POST", url, timeout=consumer.timeout_seconds, headers=sent, body=body)

    def redacted(self, text: bytes, *more: str) -> bytes:
        """Without the auth secret or a signature, which a workflow that passes its input on will echo."""
        for token in filter(None, (*self._tokens_sent, *more)):
            text = text.replace(jsontext.dumps(token)[1:-1], b"[secret]")
        return _SIGNATURE.sub(b"[secret]", text)

    def awaiting_report(self, delivery: Delivery) -> Answer:
        """For a consumer that reports back: wait on, or fail when its time is up."""
        limit = self._consumer.completion_timeout
        left = (delivery.started_at or 0) + limit - self._stack.now()
        if left > 0:
            return Answer(kind="acknowledged", detail="waiting for its report", retry_after=left)
        return Answer(kind="failed", detail=f"acknowledged, but no report came within {limit:g} s")


def refusal_in(reply: Reply) -> Answer:
    """What a status other than 2xx means. The body stays out of it, as it may quote the event."""
    detail = f"HTTP {reply.status}"
    if 300 <= reply.status < 400:
        detail += ": redirects are not followed; put the final address in its url"
    kind: AnswerKind = "unreachable" if reply.status in _NOT_THERE else "failed"
    return Answer(kind=kind, detail=detail, retry_after=reply.retry_after)


def result_in(reply: Reply, delivery: Delivery) -> str | None:
    return (
        too_large_result() if delivery.wants_outcome and not reply.whole else result_of(reply.body, delivery)
    )


def result_of(text: bytes, delivery: Delivery) -> str | None:
    """Kept only where an outcome event will carry it: it makes every write of the row dearer."""
    if not delivery.wants_outcome or not text:
        return None
    try:
        return bounded_result(jsontext.loads(text))
    except jsontext.JsonError:
        return bounded_result(text.decode(errors="replace"))


def _unusable(name: str, why: str) -> NoReplyError:
    return NoReplyError(Answer(kind="unreachable", detail=f"the secret {name} cannot be used: {why}"))
