"""EventBridge's pattern language."""

from collections.abc import Mapping
from typing import Any

from factbus.domain.patterns.match import Tree, leaves_at
from factbus.domain.patterns.parse import FieldPath, PatternError, alternatives_of
from factbus.domain.patterns.values import literal

__all__ = ["FieldPath", "Pattern", "PatternError", "leaves_at", "literal"]


class Pattern:
    def __init__(self, pattern: Any) -> None:
        """Raises PatternError for a pattern that AWS would refuse."""
        self.alternatives = alternatives_of(pattern)
        self._trees = [Tree.of(each) for each in self.alternatives]

    def matches(self, document: Any) -> bool:
        return any(tree.matches(document) for tree in self._trees)

    def may_match(self, known: Mapping[FieldPath, str]) -> bool:
        """Whether a document with these values could match, whatever else it holds."""
        return any(
            all(each[path].accepts(value) for path, value in known.items() if path in each)
            for each in self.alternatives
        )

    def shared_fields(self) -> dict[FieldPath, list[Any]]:
        """The fields that every alternative tests, each with all the entries that could accept it."""
        return {
            path: [entry for each in self.alternatives for entry in each[path].written]
            for path in self.alternatives[0]
            if all(path in each for each in self.alternatives)
        }

    def failing_fields(self, document: Any) -> list[FieldPath]:
        """Of the nearest alternative. Empty if the fields match only in different elements of a list."""
        failing = (
            [path for path, condition in each.items() if not Tree.of({path: condition}).matches(document)]
            for each in self.alternatives
        )
        return min(failing, key=len)
