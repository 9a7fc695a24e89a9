"""Reads a pattern into alternatives, each a condition per field, and refuses what EventBridge would."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from factbus.domain.patterns.values import RESERVED_WORDS, Test, literal, operator_test
from factbus.errors import FactbusError

OR_COMBINATIONS = 1000
_RESERVED_ADVICE = "put an operator in a list, or use a route for each branch"
FieldPath = tuple[str, ...]
Place = tuple[str | int, ...]


class PatternError(FactbusError):
    def __init__(self, place: Place, reason: str) -> None:
        super().__init__(f"{'.'.join(map(str, place)) or 'the pattern'}: {reason}")
        self.place = place
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Condition:
    """One field's list. A value passes if any entry accepts it."""

    written: list[Any]
    literals: frozenset[Hashable]
    tests: tuple[Test, ...]
    may_be_absent: bool

    def accepts(self, value: Any) -> bool:
        return literal(value) in self.literals or any(test(value) for test in self.tests)


Alternative = dict[FieldPath, Condition]


def alternatives_of(pattern: Any) -> list[Alternative]:
    if _combinations(pattern) > OR_COMBINATIONS:
        raise PatternError((), f"its $or lists multiply to over {OR_COMBINATIONS} combinations; split it")
    return _object(pattern, (), ())


def _combinations(pattern: Any) -> int:
    """As EventBridge counts them: the product of the lengths of all `$or` lists."""
    count = 1
    for key, item in pattern.items() if isinstance(pattern, dict) else ():
        branches = item if key == "$or" and isinstance(item, list) and item else [item]
        count *= len(branches)
        for branch in branches:
            count *= _combinations(branch)
    return count


def _object(pattern: Any, field: FieldPath, place: Place) -> list[Alternative]:
    if not isinstance(pattern, dict) or not pattern:
        raise PatternError(place, "must be an object that names at least one field")
    found: list[Alternative] = [{}]
    for key, item in pattern.items():
        here, inner = (*place, key), (*field, *key.split("."))
        if key in RESERVED_WORDS and "$or" in place:
            raise PatternError(here, f"inside $or, no field may be named {key}; {_RESERVED_ADVICE}")
        if key == "$or":
            if not isinstance(item, list) or len(item) < 2:
                raise PatternError(here, "takes a list of at least two patterns")
            options = [each for at, one in enumerate(item) for each in _object(one, field, (*here, at))]
        elif isinstance(item, dict):
            options = _object(item, inner, here)
        else:
            options = [{inner: _condition(item, here)}]
        found = [before | option for before in found for option in options]  # as on AWS, a repeat wins
    return found


def _condition(entries: Any, place: Place) -> Condition:
    if not isinstance(entries, list) or not entries:
        raise PatternError(place, "must be a list of at least one value, such as [critical]")
    literals, tests = set(), []
    for index, entry in enumerate(entries):
        if isinstance(entry, list):
            raise PatternError((*place, index), "a list of values cannot hold another list")
        if not isinstance(entry, dict):
            literals.add(literal(entry))
            continue
        try:
            tests.append(operator_test(entry))
        except ValueError as error:
            raise PatternError((*place, index), str(error)) from None
    return Condition(entries, frozenset(literals), tuple(tests), {"exists": False} in entries)
