"""Answers a request to the ingress URL. A 2xx means that the bus has every event of it."""

import logging
from http import HTTPStatus
from typing import Any, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.live_config import Live
from factbus.aws.secrets import MissingSecretError
from factbus.aws.stack import Stack
from factbus.domain.config.ingress import IngressSource
from factbus.domain.event import Event
from factbus.errors import FactbusError
from factbus.ingress.credentials import authenticate
from factbus.ingress.reports import take_report
from factbus.ingress.request import RefusedError, Request
from factbus.ingress.vetting import Vetting
from factbus.producing.outcome import PublishError
from factbus.producing.publisher import Publisher

MOST_BODY_BYTES = 4 * 1024 * 1024  # Lambda takes 6 MB, and may be handed the body in base64
_log = logging.getLogger(__name__)


class Response(NamedTuple):
    status: HTTPStatus
    body: dict[str, Any]


class Endpoint:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        # It is given whole events, which each name their own source.
        self._publisher = Publisher("ingress", stack.names.stage, clients=stack.clients)

    def answer(self, request: Request) -> Response:
        name = request.path.strip("/")
        try:
            return self._answer(name, request)
        except RefusedError as error:
            _log.warning("refused", extra={"source": name[:48], "status": error.status, "reason": str(error)})
            return Response(error.status, {"error": str(error)})
        except (FactbusError, BotoCoreError, ClientError) as error:
            # The caller may be anyone, so what names the stack's parts goes only to the log.
            _log.error("unavailable", extra={"source": name[:48], "reason": str(error)})
            missing = isinstance(error, MissingSecretError)
            why = "this source's secret is not set" if missing else "factbus could not take it just now"
            return Response(HTTPStatus.SERVICE_UNAVAILABLE, {"error": f"{why}; send it again later"})

    def _answer(self, name: str, request: Request) -> Response:
        live = self._stack.live_config.get()
        source = live.config.settings.ingress.get(name)
        if source is None:
            raise RefusedError(HTTPStatus.NOT_FOUND, "no such source: `factbus ingress` lists each one's URL")
        self._admit(request, source)
        try:
            return self._take(live, name, request)
        except RefusedError:
            newest = self._stack.live_config.get(fresh=True)  # what it needs may have just been applied
            if newest.key == live.key or name not in newest.config.settings.ingress:
                raise
            return self._take(newest, name, request)

    def _admit(self, request: Request, source: IngressSource) -> None:
        if request.method != "POST":
            raise RefusedError(HTTPStatus.METHOD_NOT_ALLOWED, "use POST")
        if len(request.body) > MOST_BODY_BYTES:
            reason = f"the body is {len(request.body):,} bytes, over the limit of 4 MiB"
            raise RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)
        authenticate(request, source, self._stack.secrets.get(source.secret))
        if request.headers.get("content-encoding", "identity").lower() != "identity":
            raise RefusedError(
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Content-Encoding: send the body uncompressed"
            )

    def _take(self, live: Live, name: str, request: Request) -> Response:
        source = live.config.settings.ingress[name]
        if source.type == "reports":
            return Response(HTTPStatus.OK, take_report(self._stack, request, source))
        events = Vetting(live.judge, name).events_in(request, self._stack.now())
        return Response(HTTPStatus.ACCEPTED, {"events": self._publish(events)})

    def _publish(self, events: list[Event]) -> list[dict[str, str | None]]:
        try:
            published = self._publisher.publish(events)
        except PublishError as error:
            if not all(each.permanent for each in error.unsent):
                raise
            raise RefusedError(HTTPStatus.UNPROCESSABLE_ENTITY, str(error)) from None
        return [
            {
                "id": each.event.id,
                "event": each.event.name,
                "correlation_id": each.event.correlation_id,
                "bus_event_id": each.bus_event_id,
            }
            for each in published
        ]
