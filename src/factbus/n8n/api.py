"""Reads an n8n through its public API. Nothing here can start a workflow."""

import time
from collections.abc import Callable, Iterator
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from factbus.aws.stack import Stack
from factbus.delivery.http import Http, NoReplyError, Reply
from factbus.domain import jsontext
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.event import timestamp_of
from factbus.domain.n8n_execution import Execution
from factbus.domain.n8n_workflow import Workflow
from factbus.errors import FactbusError

T = TypeVar("T")
_MOST_BYTES = 32 * 1024 * 1024
_PAGE, _PAGE_WITH_DATA = 100, 20


class N8nError(FactbusError):
    """n8n did not answer the question. The message holds no secret."""


class TooLargeError(N8nError):
    """Asking again will not help."""


class N8nApi:
    def __init__(
        self, base_url: str, key: Callable[[], str], http: Http, deadline: float | None = None
    ) -> None:
        """`deadline`, on the monotonic clock, bounds all requests together."""
        self._base_url = base_url
        self._key = key
        self._http = http
        self._deadline = deadline

    @classmethod
    def of(cls, stack: Stack, consumer: N8nConsumer, http: Http, seconds: float | None = None) -> Self:
        def key() -> str:
            if consumer.api_key_secret is None:
                raise N8nError("no n8n API key is named: set `api_key_secret` under `n8n:` in settings.yaml")
            return stack.secrets.get(consumer.api_key_secret)

        return cls(consumer.instance_url, key, http, None if seconds is None else time.monotonic() + seconds)

    def is_starting(self) -> bool:
        """Also true while it is down. False where a proxy hides the readiness endpoint."""
        try:
            return self._request("GET", f"{self._base_url}/healthz/readiness", {}).status in (502, 503, 504)
        except N8nError:
            return True

    def webhook_methods(self, url: str) -> list[str] | None:
        """The methods that are registered at a webhook's URL, or None if n8n did not say.

        n8n answers a CORS preflight by itself, and needs no API key for it.
        """
        reply = self._request("OPTIONS", url, {"Origin": self._base_url})
        allowed = reply.headers.get("Access-Control-Allow-Methods")
        if reply.status != 204 or allowed is None:
            return None
        return [method for method in allowed.replace(",", " ").split() if method != "OPTIONS"]

    def workflows(self, tag: str | None = None) -> list[Workflow]:
        return list(self._pages(Workflow, "workflows", limit=_PAGE, excludePinnedData=True, tags=tag))

    def workflow(self, workflow_id: str) -> Workflow | None:
        found = self._get(f"workflows/{quote(workflow_id, safe='')}", excludePinnedData=True)
        return None if found is None else _as(Workflow, found)

    def execution(self, execution_id: str | int, *, data: bool = False) -> Execution | None:
        """None if n8n did not save it, has pruned it, or hides it from this key."""
        found = self._get(f"executions/{quote(str(execution_id), safe='')}", includeData=data)
        return None if found is None else _as(Execution, found)

    def executions(
        self,
        workflow_id: str | None,
        *,
        span: tuple[float | None, float | None] = (None, None),
        status: Literal["new", "running"] | None = None,
        data: bool = False,
    ) -> Iterator[Execution]:
        """The highest id first. With no `status`, n8n leaves out the running; with a `span`, the new."""
        after, before = (moment and timestamp_of(moment) for moment in span)
        return self._pages(
            Execution,
            "executions",
            workflowId=workflow_id,
            startedAfter=after,
            startedBefore=before,
            status=status,
            includeData=data,
            limit=_PAGE_WITH_DATA if data else _PAGE,
        )

    def _pages(self, kind: type[T], path: str, **query: object) -> Iterator[T]:
        while True:
            page = self._get(path, **query)
            if page is None or not isinstance(page.get("data"), list):
                raise N8nError("n8n's API is not at `base_url`, or is turned off")
            yield from (_as(kind, each) for each in page["data"])
            if not page.get("nextCursor"):
                return
            query["cursor"] = page["nextCursor"]

    def _get(self, path: str, **query: object) -> dict[str, Any] | None:
        key = self._key().strip()
        if not (key.isascii() and key.isprintable()):
            raise N8nError("the n8n API key must be one line of ASCII: store it again")
        fields = {name: "true" if value is True else value for name, value in query.items() if value}
        url = f"{self._base_url}/api/v1/{path}?{urlencode(fields, quote_via=quote)}"
        reply = self._request("GET", url, {"X-N8N-API-KEY": key, "Accept": "application/json"})
        if reply.status in (401, 403):
            raise N8nError(
                f"n8n refused the API key (HTTP {reply.status}): under Settings > n8n API, "
                "make one that may list and read workflows and executions"
            )
        if not reply.whole and len(reply.body) == _MOST_BYTES:
            raise TooLargeError(f"n8n's answer is over the limit of {_MOST_BYTES // 2**20} MiB")
        if not reply.whole:
            raise N8nError("n8n's answer was cut short")
        document = json_in(reply)
        # While it starts, n8n answers 200 and 404 in HTML to everything.
        if reply.status not in (200, 404) or not isinstance(document, dict):
            raise N8nError(
                f"n8n's API did not answer (HTTP {reply.status}): n8n is starting, or `base_url` is wrong"
            )
        return document if reply.status == 200 else None

    def _request(self, method: str, url: str, headers: dict[str, str]) -> Reply:
        seconds = 60 if self._deadline is None else round(self._deadline - time.monotonic(), 1)
        if seconds <= 0:
            raise N8nError("n8n did not answer in time")
        try:
            return self._http.request(method, url, timeout=seconds, headers=headers, most_bytes=_MOST_BYTES)
        except NoReplyError as failure:
            raise N8nError(f"n8n cannot be reached: {failure}") from None


def json_in(reply: Reply) -> Any:
    """None if the body is not JSON. n8n's Content-Type does not tell."""
    try:
        return jsontext.loads(reply.body)
    except jsontext.JsonError:
        return None


def message_in(reply: Reply) -> str:
    document = json_in(reply)
    return str(document.get("message", "")) if isinstance(document, dict) else ""


def _as(kind: type[T], document: object) -> T:
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        raise N8nError(
            f"n8n's API gave a {kind.__name__.lower()} that factbus cannot read: {error}"
        ) from None
