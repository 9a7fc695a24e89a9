"""A consumer's completion report, as it arrives over HTTP."""

from http import HTTPStatus
from typing import Any

from msgspec import Struct

from factbus.aws.stack import Stack
from factbus.delivery.reports import UnknownDeliveryError, report
from factbus.domain.config.ingress import IngressSource
from factbus.domain.delivery import DeliveryKey
from factbus.errors import FactbusError
from factbus.ingress.request import RefusedError, Request, read_json, shaped


class _Report(Struct, forbid_unknown_fields=True):
    delivery: str
    status: str
    result: Any = None
    reason: str | None = None


def take_report(stack: Stack, request: Request, source: IngressSource) -> dict[str, Any]:
    sent = shaped(read_json(request.body), _Report, "a report")
    if sent.status not in ("completed", "failed"):
        raise RefusedError(HTTPStatus.BAD_REQUEST, "status: must be completed or failed")
    try:
        key = DeliveryKey.parse(sent.delivery)
    except FactbusError as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"delivery: {error}") from None
    if key.consumer not in source.consumers:
        reason = f"this source may not report for {key.consumer}: add it to the source's `consumers`"
        raise RefusedError(HTTPStatus.FORBIDDEN, reason)
    completed = sent.status == "completed"
    try:
        after = report(stack, key, completed=completed, result=sent.result, reason=sent.reason or "")
    except UnknownDeliveryError as error:
        raise RefusedError(HTTPStatus.NOT_FOUND, str(error)) from None
    return {"delivery": str(key), "state": after.state}
