"""Recognises, without pydantic or msgspec, events that are plainly valid.

It only ever says yes or "not sure". What it is not sure of goes to `Publisher`, which accepts it or
says what is wrong, so the rules and their messages stay in one place.
"""

import json
import re

from factbus.domain import limits

_WORD = r"[A-Za-z][A-Za-z0-9_-]{0,62}"
_TIME = r"[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"
_UUID4 = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_SHAPES = {"category": _WORD, "type": _WORD, "correlation_id": _UUID4, "timestamp": _TIME}
_LABELS = {"id", "source", "causation_id", "conversation_id", "to"}
_REQUIRED = {*_SHAPES, "id", "source", "payload"}


def plain_json(text: str | bytes) -> object:
    """The decoded text, or None if the standard library cannot read it without changing a number."""
    try:
        return json.loads(text, parse_float=_exact, parse_constant=_exact)
    except (ValueError, RecursionError):
        return None


def plain_detail(detail: dict[str, object]) -> bytes | None:
    """The event as JSON, or None if it needs a closer look."""
    try:
        text = json.dumps(detail, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
        valid = detail.keys() >= _REQUIRED and all(_is_plain(*field) for field in detail.items())
    except (ValueError, RecursionError):
        return None
    return text if valid and len(text) <= limits.INLINE_PAYLOAD_BYTES else None


def _exact(text: str) -> float:
    # A double holds any 15 digits, short of an exponent that takes them out of its range.
    if repr(float(text)) != text and not re.fullmatch(r"-?[\d.]{1,16}", text):
        raise ValueError(text)
    return float(text)


def _is_plain(name: str, value: object) -> bool:
    if name == "payload":
        return isinstance(value, dict) and _depth(value) <= limits.PAYLOAD_DEPTH
    if name == "version":
        return type(value) is int and 1 <= value <= 2**31
    if not isinstance(value, str):
        return False
    if name == "timestamp":
        from datetime import datetime

        datetime.fromisoformat(value)
    if name in _SHAPES:
        return re.fullmatch(_SHAPES[name], value, re.ASCII) is not None
    return name in _LABELS and 1 <= len(value) <= 256 and value.isprintable()


def _depth(value: object) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0
