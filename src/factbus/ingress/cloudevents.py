"""CloudEvents 1.0 over HTTP: binary, structured and batched.

The CloudEvents SDK is not used to read them: it rounds numbers, and invents an id where one is missing.
"""

import base64
from collections.abc import Container
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from factbus.domain.cloudevent import EXTENSIONS, SPEC_VERSION
from factbus.domain.correlation import derived_correlation
from factbus.ingress.labels import fitted
from factbus.ingress.request import Draft, RefusedError, Request, media_type_of, read_json
from factbus.producing.envelope import given, named

FOREIGN_TYPE = "external.third_party_event"
_REQUIRED = ("specversion", "id", "source", "type")


def read_cloudevents(request: Request, own_source: str, categories: Container[str]) -> list[Draft]:
    binary = "ce-specversion" in request.headers or "ce-id" in request.headers
    if binary and not request.media_type.startswith("application/cloudevents"):
        found = _from_headers(request)
    else:
        found = read_json(request.body)
    if not isinstance(found, list):
        return [_draft(found, own_source, categories)]
    drafts = []
    for at, each in enumerate(found):
        try:
            drafts.append(_draft(each, own_source, categories))
        except RefusedError as error:
            raise RefusedError(error.status, f"event {at + 1}: {error}") from None
    return drafts


def _from_headers(request: Request) -> dict[str, Any]:
    fields = {name[3:]: unquote(value) for name, value in request.headers.items() if name.startswith("ce-")}
    return fields | {"data": _json_data(request.body, request.media_type)}


def _json_data(body: bytes, media_type: str) -> object:
    if not body:
        return None
    if media_type and not media_type.endswith(("/json", "+json")):
        reason = "data: must be JSON, with the content type application/json"
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, reason)
    return read_json(body, "data")


def _draft(fields: object, own_source: str, categories: Container[str]) -> Draft:
    if not isinstance(fields, dict):
        raise _malformed("a CloudEvent must be a JSON object")
    for name in _REQUIRED:
        if not (isinstance(fields.get(name), str) and fields[name]):
            raise _malformed(f"{name}: is required, as text; in binary mode it is the header ce-{name}")
    if fields["specversion"] != SPEC_VERSION:
        raise _malformed(f"specversion: must be {SPEC_VERSION}")
    origin, name, data = fields["source"], fields["type"], _data(fields)
    envelope = given({field: fields.get(attribute) for attribute, field in EXTENSIONS.items()})
    if isinstance(version := envelope.get("version"), str) and version.isdecimal() and len(version) < 10:
        envelope["version"] = int(version)  # every header is text
    if isinstance(correlation := envelope.get("correlation_id"), str) and not _is_uuid4(correlation):
        envelope["correlation_id"] = derived_correlation(f"{own_source}\n{correlation}")
    if name.count(".") != 1 or name.partition(".")[0] not in categories:
        data = given({"provider": origin, "type": name, "subject": fields.get("subject"), "data": data})
        name, envelope["version"] = FOREIGN_TYPE, 1
    # An id is unique only within its CloudEvents source, and one secret may serve several.
    identity = fields["id"] if origin == own_source else f"{origin}#{fields['id']}"
    return {
        **envelope,
        **named(name),
        "id": fitted(identity),
        "timestamp": fields.get("time"),
        "payload": data,
    }


def _data(fields: dict[str, Any]) -> object:
    data = fields.get("data")
    if (encoded := fields.get("data_base64")) is not None:
        if data is not None:
            raise _malformed("data_base64: stands in place of data; send one or the other")
        try:
            body = base64.b64decode(encoded, validate=True)
        except (ValueError, TypeError):
            raise _malformed("data_base64: is not base64") from None
        data = _json_data(body, media_type_of(str(fields.get("datacontenttype") or "")))
    if not isinstance(data, dict | None):
        raise _malformed("data: must be a JSON object")
    return data or {}


def _is_uuid4(text: str) -> bool:
    try:
        return UUID(text).version == 4
    except ValueError:
        return False


def _malformed(reason: str) -> RefusedError:
    return RefusedError(HTTPStatus.BAD_REQUEST, reason)
