"""JSON that keeps every number's value, and the canonical form in which content is compared."""

import decimal
from decimal import Decimal
from typing import Any

import msgspec

from factbus.errors import FactbusError

_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
_SPELLED_OUT = 10**21  # larger numbers keep an exponent, or 1e4000 would grow to 4,001 bytes


class JsonError(FactbusError):
    """The text is not JSON that factbus can carry."""


def _number(text: str) -> float | Decimal:
    """A float, unless that would round the number."""
    value = float(text)
    shortest = repr(value)
    return value if shortest == text or Decimal(shortest) == Decimal(text) else Decimal(text)


_decoder = msgspec.json.Decoder(float_hook=_number)
_encoder = msgspec.json.Encoder(decimal_format="number")
_sorting_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")


def loads(text: bytes | str | msgspec.Raw) -> Any:
    try:
        return _decoder.decode(text)
    except (ValueError, msgspec.DecodeError) as error:
        raise JsonError(f"not valid JSON: {error}") from error
    except decimal.InvalidOperation as error:
        raise JsonError("not valid JSON: a number's exponent is out of range") from error
    except RecursionError as error:
        raise JsonError("JSON is nested too deeply") from error


def dumps(value: Any) -> bytes:
    """Compact UTF-8."""
    return _encoder.encode(value)


def canonical(value: Any, max_depth: int) -> bytes:
    """The same bytes whatever the key order, the spacing, or the spelling of a number."""
    try:
        return _sorting_encoder.encode(_normalised(value, max_depth))
    except RecursionError:
        raise JsonError(f"nested deeper than the limit of {max_depth} levels") from None


def _normalised(value: Any, levels_left: int) -> Any:
    if isinstance(value, dict | list):
        if levels_left == 0:
            raise RecursionError
        if isinstance(value, dict):
            return {key: _normalised(item, levels_left - 1) for key, item in value.items()}
        return [_normalised(item, levels_left - 1) for item in value]
    if isinstance(value, float) and value.is_integer():
        value = Decimal(repr(value))
    if isinstance(value, int | Decimal) and not -_SPELLED_OUT < value < _SPELLED_OUT:
        return Decimal(value).normalize(_EXACT)
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else value.normalize(_EXACT)
    return value
