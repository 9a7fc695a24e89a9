"""Checks that a payload is JSON within the limits, and decides whether the bus can carry it unchanged."""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from factbus.domain import jsontext, limits
from factbus.domain.event import InvalidEventError

_INT64 = range(-(2**63), 2**63)
_REFUSED_BY_SQS = ("\ufffe".encode(), "\uffff".encode())


class Encoded(NamedTuple):
    text: bytes
    fits_inline: bool


def encode(payload: dict[str, Any]) -> Encoded:
    try:
        values = msgspec.to_builtins(payload, builtin_types=(Decimal,), str_keys=True)
        numbers_fit = _numbers_fit(values, ())
        text = jsontext.dumps(values)
    except RecursionError:
        raise InvalidEventError(
            f"payload: holds itself, or is nested deeper than the limit of {limits.PAYLOAD_DEPTH} levels"
        ) from None
    except UnicodeEncodeError:
        raise InvalidEventError("payload: holds text that is not Unicode (a lone surrogate)") from None
    except (TypeError, ValueError) as error:
        raise InvalidEventError(f"payload: cannot be written as JSON: {error}") from None
    if len(text) > limits.PAYLOAD_BYTES:
        raise InvalidEventError(
            f"payload: is {len(text):,} bytes, over the limit of {limits.PAYLOAD_BYTES // 2**20} MiB"
        )
    small = len(text) <= limits.INLINE_PAYLOAD_BYTES
    return Encoded(text, small and numbers_fit and not any(odd in text for odd in _REFUSED_BY_SQS))


def _numbers_fit(value: object, path: tuple[object, ...]) -> bool:
    """EventBridge refuses an integer beyond int64, and may round any other number to a double."""
    if isinstance(value, dict | list | tuple):
        if len(path) == limits.PAYLOAD_DEPTH:
            raise RecursionError
        fit = True
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(item, str):
                fit &= _numbers_fit(item, (*path, key))
        return fit
    if isinstance(value, int):
        return int(value) in _INT64
    if isinstance(value, float) and math.isfinite(value):
        return True
    if isinstance(value, Decimal) and value.is_finite():
        return abs(value.adjusted()) < 18 and Decimal(repr(float(value))) == value
    if isinstance(value, float | Decimal):
        where = ".".join(map(str, path))[:200].encode("unicode_escape").decode()
        raise InvalidEventError(f"payload.{where}: JSON has no NaN or Infinity; send null or a string")
    return True
