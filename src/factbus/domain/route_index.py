"""Finds which of one event type's routes match, without trying each filter in turn."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

from factbus.domain.patterns import FieldPath, Pattern, leaves_at, literal


class RouteIndex:
    """A filter that needs a literal value is tried only on events that have that value."""

    def __init__(self, filters: Mapping[int, Pattern | None]) -> None:
        self.filters = filters
        self._always: list[int] = []
        self._by_value: dict[FieldPath, dict[Hashable, list[int]]] = {}
        needs = {at: each.required_literals() if each else {} for at, each in filters.items()}
        variety: dict[FieldPath, set[Hashable]] = defaultdict(set)
        for needed in needs.values():
            for path, values in needed.items():
                variety[path] |= values
        for position, needed in needs.items():
            if not needed:
                self._always.append(position)
                continue
            path = max(needed, key=lambda each: len(variety[each]))
            for value in needed[path]:
                self._by_value.setdefault(path, {}).setdefault(value, []).append(position)

    def matching(self, detail: dict[str, Any]) -> list[int]:
        """The positions of the routes whose filters pass, in order."""
        candidates = set(self._always)
        for path, positions in self._by_value.items():
            for value in set(map(literal, leaves_at(detail, path))):
                candidates.update(positions.get(value, ()))
        return [at for at in sorted(candidates) if (each := self.filters[at]) is None or each.matches(detail)]
