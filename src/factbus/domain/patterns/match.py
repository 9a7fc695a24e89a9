"""Walks a document once for each alternative of a pattern."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from factbus.domain.patterns.parse import Alternative, Condition, FieldPath

# Absence differs from a match inside a list: one element is enough to match, and all must lack a field.
_FAILS, _ABSENT, _MATCHES = range(3)


@dataclass(slots=True)
class Tree:
    condition: Condition | None = None
    children: dict[str, "Tree"] = field(default_factory=dict)

    @classmethod
    def of(cls, alternative: Alternative) -> Self:
        root = cls()
        for path, condition in alternative.items():
            node: Tree = root
            for key in path:
                node = node.children.setdefault(key, Tree())
            node.condition = condition
        return root

    def matches(self, document: Any) -> bool:
        return self._among([document]) != _FAILS

    def _among(self, values: list[Any]) -> int:
        """Fields under one list must all match in the same element of it."""
        if list not in map(type, values):
            return self._at(values)
        rest = [value for value in values if type(value) is not list]
        verdict = _ABSENT
        empty = True
        for element in _elements([value for value in values if type(value) is list]):
            empty = False
            found = self._at([*rest, element])
            if found == _MATCHES:
                return found
            verdict = min(verdict, found)
        return self._at(rest) if empty else verdict

    def _at(self, values: list[Any]) -> int:
        verdict = _ABSENT
        if self.condition:
            leaves = [value for value in values if type(value) is not dict]
            if any(map(self.condition.accepts, leaves)):
                verdict = _MATCHES
            elif leaves or not self.condition.may_be_absent:
                return _FAILS
        for key, child in self.children.items():
            found = child._among(_members(values, key))
            if found == _FAILS:
                return found
            verdict = max(verdict, found)
        return verdict


def leaves_at(document: Any, path: FieldPath) -> list[Any]:
    values = [document]
    for key in path:
        values = _members(values, key)
        if list in map(type, values):
            values = list(_elements(values))
    return [value for value in values if type(value) is not dict]


def _elements(values: list[Any]) -> Iterator[Any]:
    for value in values:
        if type(value) is list:
            yield from _elements(value)
        else:
            yield value


def _members(values: list[Any], key: str) -> list[Any]:
    """What the objects hold under a key. `{"a.b": 1}` holds `{"b": 1}` under `a`."""
    found = []
    prefix = key + "."
    for value in values:
        if type(value) is not dict:
            continue
        if key in value:
            found.append(value[key])
        if prefix in "".join(value):  # one pass in C spares nearly every object the loop below
            found.append({k[len(prefix) :]: item for k, item in value.items() if k.startswith(prefix)})
    return found
