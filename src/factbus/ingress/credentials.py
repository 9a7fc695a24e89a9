"""Whether a request comes from the holder of a source's secret. Nothing is parsed before this passes."""

import hashlib
import hmac
from http import HTTPStatus

from factbus.domain.config.ingress import IngressSource
from factbus.ingress.request import RefusedError, Request


def authenticate(request: Request, source: IngressSource, secret: str) -> None:
    if source.type == "github":
        given = request.headers.get("x-hub-signature-256", "")
        expected = "sha256=" + hmac.new(secret.encode(), request.body, "sha256").hexdigest()
        advice = "X-Hub-Signature-256 is missing or wrong: give GitHub's webhook this source's secret"
    else:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given, expected = token.strip() if scheme.lower() == "bearer" else "", secret.strip()
        advice = "the token is missing or wrong: send `Authorization: Bearer` with this source's secret"
    if not (given and hmac.compare_digest(_digest(given), _digest(expected))):
        raise RefusedError(HTTPStatus.UNAUTHORIZED, advice)


def _digest(text: str) -> bytes:
    """Of one length, so that the comparison's time does not tell the secret's."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
