"""Finds which of one event type's routes match, without trying each filter in turn."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from factbus.domain.patterns import FieldPath, Pattern, leaves_at, literal

_Clue = tuple[str, Any]
"""Something that a value must have to pass one entry of a filter: how it is looked up, and by what."""


class RouteIndex:
    """Each filter is filed under one field that it needs, and tried only if that field's value may fit."""

    def __init__(self, filters: Mapping[int, Pattern | None]) -> None:
        self.filters = filters
        self._always: list[int] = []
        needs = {at: _clues_by_field(each) if each else {} for at, each in filters.items()}
        variety: dict[FieldPath, set[_Clue]] = defaultdict(set)
        for needed in needs.values():
            for path, clues in needed.items():
                variety[path].update(clues)
        filed: dict[FieldPath, dict[_Clue, list[int]]] = defaultdict(lambda: defaultdict(list))
        for position, needed in needs.items():
            if not needed:
                self._always.append(position)
                continue
            path = max(needed, key=lambda each: len(variety[each]))
            for clue in needed[path]:
                filed[path][clue].append(position)
        self._fields = {path: _FieldIndex(positions) for path, positions in filed.items()}

    def matching(self, detail: dict[str, Any]) -> list[int]:
        """The positions of the routes whose filters pass, in order."""
        candidates = set(self._always)
        for path, index in self._fields.items():
            for value in set(map(literal, leaves_at(detail, path))):
                candidates.update(index.candidates(value))
        return [at for at in sorted(candidates) if (each := self.filters[at]) is None or each.matches(detail)]


class _FieldIndex:
    def __init__(self, positions: dict[_Clue, list[int]]) -> None:
        self._positions = dict(positions)
        self._affixes = {(how, len(key)) for how, key in positions if how in ("prefix", "suffix")}
        ranges = {key: routes for (how, key), routes in positions.items() if how == "range"}
        self._bounds = sorted({bound for bounds in ranges for bound in bounds})
        self._up_to_bound: list[list[int]] = [[] for _ in range(len(self._bounds) + 1)]
        for (low, high), routes in ranges.items():
            for slot in range(bisect_left(self._bounds, low), bisect_left(self._bounds, high) + 1):
                self._up_to_bound[slot] += routes

    def candidates(self, value: Hashable) -> Iterator[int]:
        yield from self._positions.get(("equals", value), ())
        if isinstance(value, str):
            for how, length in self._affixes:
                yield from self._positions.get(
                    (how, value[:length] if how == "prefix" else value[-length:]), ()
                )
        elif isinstance(value, int | float):
            yield from self._up_to_bound[bisect_left(self._bounds, value)]


def _clues_by_field(pattern: Pattern) -> dict[FieldPath, list[_Clue]]:
    found = {path: list(map(_clue, entries)) for path, entries in pattern.shared_fields().items()}
    return {path: list(filter(None, clues)) for path, clues in found.items() if all(clues)}


def _clue(entry: Any) -> _Clue | None:
    match entry:
        case {"prefix": str(text)} | {"suffix": str(text)} if text:
            return next(iter(entry)), text
        case {"wildcard": str(glob)} if "\\" not in glob:
            start, end = glob.partition("*")[0], glob.rpartition("*")[2]
            return _clue({"prefix": start} if len(start) >= len(end) else {"suffix": end})
        case {"numeric": terms}:
            low = -math.inf if terms[0] in ("<", "<=") else terms[1]
            return "range", (low, math.inf if terms[-2] in (">", ">=") else terms[-1])
        case dict():
            return None
    return "equals", literal(entry)
