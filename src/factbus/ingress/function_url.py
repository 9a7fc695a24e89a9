"""Requests and responses as a Lambda function URL passes them."""

import base64
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from factbus.domain import jsontext
from factbus.ingress.endpoint import Response
from factbus.ingress.request import Request

_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"www-authenticate": "Bearer"},
    HTTPStatus.METHOD_NOT_ALLOWED: {"allow": "POST"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"retry-after": "5"},
}


def request_of(event: Mapping[str, Any]) -> Request:
    text = event.get("body") or ""
    body = base64.b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="surrogatepass")
    headers = {name.lower(): value for name, value in event["headers"].items()}
    return Request(event["requestContext"]["http"]["method"], event["rawPath"], headers, body)


def result_of(response: Response) -> dict[str, Any]:
    return {
        "statusCode": int(response.status),
        "headers": {"content-type": "application/json", **_HEADERS.get(response.status, {})},
        "body": jsontext.dumps(response.body).decode() + "\n",
    }
