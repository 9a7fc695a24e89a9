"""The envelope that every event travels in."""

import hashlib
import re
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from factbus.domain import jsontext, limits
from factbus.errors import FactbusError

SYSTEM_CATEGORY = "system"
SYSTEM_SOURCE = "factbus"
WORD = r"^[A-Za-z][A-Za-z0-9_-]{0,62}$"

_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_SHOWN_ERRORS = 5
_WORDING = {
    "missing": "is required",
    "extra_forbidden": "is not a field of the envelope",
    "string_pattern_mismatch": "must be a letter and up to 62 letters, digits, _ or - "
    "(the category of agent.fail is agent, and its type is fail)",
}


class InvalidEventError(FactbusError):
    """The event breaks the envelope, a limit or its schema. The message names paths, never values."""


def _label(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError("must not hold control characters")
    return text


def _timestamp(text: str) -> str:
    try:
        moment = _moment(text.upper())
    except (ValueError, OverflowError):
        raise ValueError("must be an ISO 8601 time, such as 2027-01-02T12:00:00Z") from None
    if moment.tzinfo is None:
        raise ValueError("needs an offset, such as Z or +02:00")
    return text if _RFC_3339.fullmatch(text) else moment.isoformat().replace("+00:00", "Z")


def _moment(text: str) -> datetime:
    """Adds what `fromisoformat` lacks: a day of the year, 24:00 and a leap second."""
    if found := re.match(r"(\d{4})-?(\d{3})(?=T)", text):
        day = date(int(found[1]), 1, 1) + timedelta(days=int(found[2]) - 1)
        if day.year != int(found[1]):
            raise ValueError
        text = day.isoformat() + text[found.end() :]
    text, midnight = re.subn(r"T24(?::?00){0,2}(?:[.,]0+)?(?=[Z+-])", "T00", text)
    text = re.sub(r"(T\d\d:?\d\d:?)60(?=[.,Z+-])", r"\g<1>59", text)
    return datetime.fromisoformat(text) + timedelta(days=midnight)


def _uuid4(text: str) -> str:
    try:
        value = UUID(text)
    except ValueError:
        raise ValueError("must be a UUID v4") from None
    if value.version != 4:
        raise ValueError("must be a UUID v4, and is a UUID of another version")
    return str(value)


def _whole(number: object) -> object:
    """Some encoders write every number with a point."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


Label = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_label)]
Word = Annotated[str, Field(pattern=WORD)]


class Event(BaseModel):
    """What a producer puts in `Detail`, and what a consumer receives."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", defer_build=True)

    id: Label | None = None
    category: Word
    type: Word
    version: Annotated[int, Field(ge=1, le=2**31), BeforeValidator(_whole)] = 1
    source: Label
    timestamp: Annotated[str, AfterValidator(_timestamp)]
    correlation_id: Annotated[str, AfterValidator(_uuid4)]
    causation_id: Label | None = None
    conversation_id: Label | None = None
    to: Label | None = None
    payload: dict[str, Any] = Field(default_factory=dict)
    ref: Annotated[str | None, Field(alias="$ref", max_length=4096)] = None

    @model_validator(mode="after")
    def _payload_or_ref(self) -> Self:
        if "payload" not in self.model_fields_set and self.ref is None:
            raise ValueError("payload: is required")
        if self.payload and self.ref is not None:
            raise ValueError("$ref: stands in place of the payload; send one or the other")
        return self

    @classmethod
    def parse(cls, detail: object) -> Self:
        """Validates a decoded `Detail`."""
        if not isinstance(detail, dict):
            raise InvalidEventError("the event must be a JSON object")
        try:
            return cls.model_validate(detail)
        except ValidationError as error:
            reasons = map(_reason, error.errors(include_input=False)[:_SHOWN_ERRORS])
            raise InvalidEventError("; ".join(reasons)) from None

    @property
    def name(self) -> str:
        """`category.type`, which is also the entry's `DetailType`."""
        return f"{self.category}.{self.type}"

    @property
    def occurred_at(self) -> datetime:
        return datetime.fromisoformat(self.timestamp)

    def detail(self) -> dict[str, Any]:
        """The event as JSON values, without the optional fields that it does not use."""
        fields = {name: value for name, value in self.__dict__.items() if value is not None}
        if self.ref is not None:
            del fields["payload"]
            fields["$ref"] = fields.pop("ref")
        return fields

    def with_payload(self, payload: dict[str, Any]) -> Self:
        return self.model_copy(update={"payload": payload, "ref": None})

    def content_hash(self) -> str:
        """Equal for two events of one identity exactly when the second is a repeat."""
        try:
            payload = jsontext.canonical(self.payload, limits.PAYLOAD_DEPTH)
        except jsontext.JsonError as error:
            raise InvalidEventError(f"payload: {error}") from None
        return hashlib.sha256(f"{self.name}\n{self.version}\n".encode() + payload).hexdigest()


def timestamp_of(seconds: float) -> str:
    """Epoch seconds as an envelope's `timestamp`."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _reason(error: ErrorDetails) -> str:
    message = _WORDING.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    if not error["loc"]:
        return message
    field = str(error["loc"][0])[:64].encode("unicode_escape").decode()
    return f"{field}: {message}"
