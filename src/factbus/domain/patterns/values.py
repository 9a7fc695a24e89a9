"""What a pattern's list says about one value: literals, and operators such as `prefix`."""

import ipaddress
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from factbus.domain.spelling import did_you_mean

Test = Callable[[Any], bool]
_COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SHAPES = [shape.split() for shape in ("=", "<", "<=", ">", ">=", "> <", "> <=", ">= <", ">= <=")]


def literal(value: Any) -> Any:
    """A key under which 300 equals 300.0, and `true` does not equal 1."""
    if isinstance(value, bool):
        return (value,)
    return float(value) if isinstance(value, Decimal) else value


def operator_test(expression: dict[str, Any]) -> Test:
    """Raises ValueError for what EventBridge would refuse."""
    if len(expression) != 1:
        raise ValueError("an operator is an object with exactly one key; list several to accept any of them")
    [(name, argument)] = expression.items()
    if name not in OPERATORS:
        raise ValueError(f"{name} is not an operator; {did_you_mean(name, OPERATORS)}")
    return OPERATORS[name](argument)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(name: str, argument: object) -> str:
    if not isinstance(argument, str):
        raise ValueError(f"{name} takes one string; put it in quotes")
    return argument


def _affix(name: str, has: Callable[[str, str], bool]) -> Callable[[Any], Test]:
    def build(argument: Any) -> Test:
        if isinstance(argument, dict) and list(argument) == ["equals-ignore-case"]:
            lower = _text("equals-ignore-case", argument["equals-ignore-case"]).lower()
            return lambda value: isinstance(value, str) and has(value.lower(), lower)
        text = _text(name, argument)
        return lambda value: isinstance(value, str) and has(value, text)

    return build


def _exactly(argument: Any) -> Test:
    text = _text("exactly", argument)
    return lambda value: bool(value == text)


def _equals_ignore_case(argument: Any) -> Test:
    lower = _text("equals-ignore-case", argument).lower()
    return lambda value: isinstance(value, str) and value.lower() == lower


def _wildcard(argument: Any) -> Test:
    pieces = [""]
    for token in re.findall(r"\\.?|\*+|[^\\*]+", _text("wildcard", argument), re.DOTALL):
        if token == "*":
            pieces.append("")
        elif token[0] == "*":
            raise ValueError("a wildcard may not hold two * in a row; one matches any text")
        elif token[0] == "\\" and token not in ("\\*", "\\\\"):
            raise ValueError("in a wildcard, a backslash escapes only * and another backslash")
        else:
            pieces[-1] += token.removeprefix("\\")
    return lambda value: isinstance(value, str) and _holds_in_order(value, pieces)


def _holds_in_order(text: str, pieces: list[str]) -> bool:
    """The leftmost place for each piece is never wrong, so nothing is tried twice."""
    if len(pieces) == 1:
        return text == pieces[0]
    start, end = len(pieces[0]), len(text) - len(pieces[-1])
    if start > end or not text.startswith(pieces[0]) or not text.endswith(pieces[-1]):
        return False
    for piece in pieces[1:-1]:
        found = text.find(piece, start, end)
        if found < 0:
            return False
        start = found + len(piece)
    return True


def _numeric(argument: Any) -> Test:
    terms = argument if isinstance(argument, list) and len(argument) % 2 == 0 else []
    signs, bounds = terms[::2], terms[1::2]
    if signs not in _SHAPES or not all(map(_is_number, bounds)):
        raise ValueError('numeric takes a comparison, as ["=", 5], or a range, as [">", 0, "<=", 5]')
    if len(bounds) == 2 and bounds[0] >= bounds[1]:
        raise ValueError("a numeric range's bottom must be less than its top")
    checks = [(_COMPARISONS[sign], literal(bound)) for sign, bound in zip(signs, bounds, strict=True)]
    return lambda value: _is_number(value) and all(holds(literal(value), bound) for holds, bound in checks)


def _cidr(argument: Any) -> Test:
    refusal = ValueError("cidr takes a network, such as 10.0.0.0/24 or 2001:db8::/64")
    if not re.fullmatch(r"[^/]+/\d+", _text("cidr", argument)):
        raise refusal
    try:
        network = ipaddress.ip_network(argument, strict=False)
    except ValueError:
        raise refusal from None
    if network.num_addresses == 1:
        raise ValueError(f"cidr cannot take a single address; list {network.network_address} as a value")

    def test(value: Any) -> bool:
        try:
            return isinstance(value, str) and ipaddress.ip_address(value) in network
        except ValueError:
            return False

    return test


def _exists(argument: Any) -> Test:
    if not isinstance(argument, bool):
        raise ValueError("exists takes true or false")
    return lambda _: argument


def _anything_but(argument: Any) -> Test:
    if not isinstance(argument, dict):
        values = _one_or_more(argument)
        if not (all(isinstance(each, str) for each in values) or all(map(_is_number, values))):
            raise ValueError("anything-but takes strings or numbers, and not both in one list")
        excluded = frozenset(map(literal, values))
        return lambda value: literal(value) not in excluded
    if len(argument) != 1 or not argument.keys() <= {"prefix", "suffix", "wildcard", "equals-ignore-case"}:
        raise ValueError("anything-but takes values, or one of prefix, suffix, wildcard, equals-ignore-case")
    [(name, inner)] = argument.items()
    texts = [_text(name, each) for each in _one_or_more(inner)]
    if name in ("prefix", "suffix") and "" in texts:
        raise ValueError(f"anything-but cannot take an empty {name}")
    tests = [OPERATORS[name](text) for text in texts]
    return lambda value: not any(test(value) for test in tests)


def _one_or_more(argument: Any) -> list[Any]:
    if argument == []:
        raise ValueError("anything-but cannot take an empty list")
    return argument if isinstance(argument, list) else [argument]


OPERATORS: dict[str, Callable[[Any], Test]] = {
    "exactly": _exactly,
    "prefix": _affix("prefix", str.startswith),
    "suffix": _affix("suffix", str.endswith),
    "equals-ignore-case": _equals_ignore_case,
    "wildcard": _wildcard,
    "numeric": _numeric,
    "cidr": _cidr,
    "exists": _exists,
    "anything-but": _anything_but,
}
RESERVED_WORDS = frozenset(
    {*OPERATORS, *_COMPARISONS, "regex", "not-wildcard", "not-equals-ignore-case"}
    | {"date-after", "date-on-or-after", "date-before", "date-on-or-before", "in-date-range"}
    | {"ip-address-in-range", "ip-address-not-in-range"}
)
"""The operators, and the names that EventBridge keeps for later ones."""
