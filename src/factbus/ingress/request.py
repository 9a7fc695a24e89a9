"""A request to the ingress URL, and the ways to refuse it."""

import codecs
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar

import msgspec

from factbus.domain import jsontext
from factbus.errors import FactbusError

T = TypeVar("T")
Draft = dict[str, Any]
"""An envelope that may lack what ingress fills in: its source, id, time and correlation."""


class RefusedError(FactbusError):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Request(NamedTuple):
    method: str
    path: str
    headers: Mapping[str, str]
    """With lower-case names."""
    body: bytes

    @property
    def media_type(self) -> str:
        return media_type_of(self.headers.get("content-type", ""))

    def header(self, name: str) -> str:
        if value := self.headers.get(name.lower(), "").strip():
            return value
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"the header {name} is required")


def media_type_of(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def read_json(text: bytes, what: str = "the body") -> Any:
    try:
        return jsontext.loads(text.removeprefix(codecs.BOM_UTF8))
    except jsontext.JsonError as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"{what}: {error}") from None


def shaped(value: object, shape: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"the body is not {what}: {str(error)[:200]}") from None
