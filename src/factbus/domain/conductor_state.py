"""Applies declared operations to a conductor's state."""

import copy
import decimal
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from factbus.domain.config.conductor import OWN_KEY, Operation, steps_of
from factbus.domain.config.routes import Match
from factbus.domain.event import Event
from factbus.domain.patterns import Pattern
from factbus.domain.templates import ABSENT, Fields, UnfitEventError, as_text, filled
from factbus.errors import FactbusError

Age = list[Any]
"""Orders events: the time that one states, then when the bus took it, then its delivery key."""
Steps = tuple[str, ...]
_SUMS = decimal.Context(prec=100, traps=[decimal.Inexact])


class StateError(FactbusError):
    """The state cannot be updated as it stands. Once it is mended, a retry works."""


def age_of(event: Event, accepted_at: float, delivery_key: str) -> Age:
    return [event.occurred_at.timestamp(), accepted_at, delivery_key.partition("_")[2][:12]]


def matching(operations: Sequence[Operation], event: Event) -> list[Operation]:
    return [each for each in operations if each.match is None or _takes(each.match, event)]


def _takes(match: Match, event: Event) -> bool:
    pattern = match.filter()
    return match.covers(event.name) and (not pattern or Pattern(pattern).matches(event.detail()))


class State:
    """`ages` holds the age of the event behind each value that was set, by JSON Pointer."""

    def __init__(self, values: dict[str, Any], ages: dict[str, Age]) -> None:
        self.values, self.ages = values, ages

    def apply(self, operation: Operation, fields: Fields, age: Age) -> None:
        key = operation.set or operation.append or operation.increment or ""
        names = [filled(step, fields) for step in steps_of(key)]
        if ABSENT in names:
            return
        value = filled(operation.by if operation.increment else operation.value, fields)
        if value is ABSENT:
            return
        steps = tuple(map(as_text, names))
        if steps[0] == OWN_KEY:
            raise UnfitEventError(f"{key}: the event names {OWN_KEY}, which is factbus's own")
        value = copy.deepcopy(value)  # a later operation may write inside it
        if operation.set:
            self._set(key, steps, value, age)
        elif operation.append:
            self._append(key, steps, value, operation.keep)
        else:
            self._increment(key, steps, value)

    def forget_removed(self, before: float) -> None:
        """Drops the ages of values that are gone, once no event that old is expected."""
        for pointer in [pointer for pointer, age in self.ages.items() if age[1] < before]:
            if self._at(_steps(pointer)) is ABSENT:
                del self.ages[pointer]

    def _set(self, key: str, steps: Steps, value: Any, age: Age) -> None:
        if any(self.ages.get(_pointer(steps[: depth + 1]), age) > age for depth in range(len(steps))):
            return
        inside = sorted(pointer for pointer in self.ages if pointer.startswith(f"{_pointer(steps)}/"))
        newer = {pointer: self._at(_steps(pointer)) for pointer in inside if self.ages[pointer] > age}
        for pointer in set(inside) - set(newer):
            del self.ages[pointer]
        self._holder(key, steps)[steps[-1]] = value
        self.ages[_pointer(steps)] = age
        for pointer, kept in newer.items():
            if kept is not ABSENT:
                self._holder(key, _steps(pointer), make_room=True)[_steps(pointer)[-1]] = kept

    def _append(self, key: str, steps: Steps, value: Any, keep: int) -> None:
        holder = self._holder(key, steps)
        entries = holder.get(steps[-1])
        if not isinstance(entries, list | None):
            raise StateError(f"{key} is not a list")
        holder[steps[-1]] = [*(entries or ()), value][-keep:]

    def _increment(self, key: str, steps: Steps, by: Any) -> None:
        if not _is_number(by):
            raise UnfitEventError(f"{key}: the event's value for `by` is not a number")
        holder = self._holder(key, steps)
        total = 0 if holder.get(steps[-1]) is None else holder[steps[-1]]
        if not _is_number(total):
            raise StateError(f"{key} is not a number")
        try:
            # In decimal, so that 0.1 and 0.2 make 0.3 in whatever order they come.
            holder[steps[-1]] = _SUMS.add(Decimal(str(total)), Decimal(str(by)))
        except decimal.DecimalException:
            raise UnfitEventError(f"{key}: the sum would have over {_SUMS.prec} digits") from None

    def _holder(self, key: str, steps: Steps, *, make_room: bool = False) -> dict[str, Any]:
        holder = self.values
        for step in steps[:-1]:
            if not isinstance(holder.get(step), dict):
                if holder.get(step) is not None and not make_room:
                    raise StateError(f"{key} leads through a value that is not an object")
                holder[step] = {}
            holder = holder[step]
        return holder

    def _at(self, steps: Steps) -> Any:
        value: Any = self.values
        for step in steps:
            value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
        return value


def _is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal)


def _pointer(steps: Steps) -> str:
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)


def _steps(pointer: str) -> Steps:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
