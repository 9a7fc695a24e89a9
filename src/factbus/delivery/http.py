"""HTTP on kept-alive connections, within a time limit, and with failures that say whether anything ran."""

import ssl
import time
from collections.abc import Mapping
from typing import NamedTuple

import urllib3
from urllib3 import exceptions

from factbus.domain.answer import Answer

_IDLE_SECONDS = 4  # Node closes an idle connection at 5 s, and reusing it then fails in mid-call
_USER_AGENT = "factbus"


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    whole: bool
    """False if the body went on past what was read."""

    @property
    def retry_after(self) -> float | None:
        try:
            return urllib3.Retry().parse_retry_after(self.headers.get("Retry-After", "x"))
        except (exceptions.InvalidHeader, ValueError, OverflowError):
            return None


class NoReplyError(Exception):
    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.detail)
        self.answer = answer


class Http:
    def __init__(self, connections: int = 10) -> None:
        self._pools = urllib3.PoolManager(maxsize=connections, retries=False)
        self._used_at = 0.0

    def request(
        self,
        method: str,
        url: str,
        *,
        timeout: float,
        headers: Mapping[str, str],
        body: bytes | None = None,
        most_bytes: int = 64 * 1024,
    ) -> Reply:
        """Follows no redirect. Raises NoReplyError, which never quotes the URL: it may hold a token."""
        started = time.monotonic()
        if started - self._used_at > _IDLE_SECONDS:
            self._pools.clear()
        self._used_at = started
        try:
            response = self._pools.urlopen(
                method,
                url,
                body=body,
                headers={"User-Agent": _USER_AGENT, **headers},
                timeout=urllib3.Timeout(total=timeout),
                redirect=False,
                preload_content=False,
            )
        except exceptions.HTTPError as error:
            raise NoReplyError(_answer_to(error, timeout)) from None
        return Reply(response.status, response.headers, *_read(response, most_bytes, started + timeout))


def _read(response: urllib3.BaseHTTPResponse, most_bytes: int, deadline: float) -> tuple[bytes, bool]:
    """The status has come, so trouble with the body does not undo the answer."""
    body = bytearray()
    try:
        while len(body) <= most_bytes and time.monotonic() < deadline:
            chunk = response.read1(64 * 1024)
            if not chunk:
                response.release_conn()
                return bytes(body), True
            body += chunk
    except exceptions.HTTPError:
        pass
    response.close()
    response.release_conn()
    return bytes(body[:most_bytes]), False


def _answer_to(error: exceptions.HTTPError, timeout: float) -> Answer:
    match error:
        case exceptions.NameResolutionError():
            return Answer(kind="unreachable", detail="its host name does not resolve")
        case exceptions.NewConnectionError(__cause__=OSError(strerror=str(why))):
            return Answer(kind="unreachable", detail=f"no connection: {why.lower()}")
        case exceptions.ConnectTimeoutError():
            return Answer(kind="unreachable", detail=f"no connection within {timeout:g} s")
        case exceptions.SSLError(args=[ssl.SSLCertVerificationError() as cause, *_]):
            return Answer(
                kind="unreachable", detail=f"its TLS certificate is not valid: {cause.verify_message}"
            )
        case exceptions.ReadTimeoutError():
            return Answer(kind="failed", detail=f"timed out: no answer within {timeout:g} s")
    return Answer(kind="failed", detail=f"the connection broke before an answer ({type(error).__name__})")
