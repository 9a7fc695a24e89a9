"""A filter that names the wrong field is a valid pattern, and its route would stay silent."""

import difflib
from collections.abc import Iterator
from typing import Any

from factbus.config.checks.scrub import declared_fields
from factbus.config.problems import Place, Problem
from factbus.domain.config import Config
from factbus.domain.patterns.values import OPERATORS

_WRAPPERS = ("detail", "payload")


def check(config: Config) -> Iterator[Problem]:
    for index, route in enumerate(config.routes):
        if route.match.payload:
            place = ("routes", index, "match", "payload")
            yield from _bare_operators(route.match.payload, place)
            yield from _undeclared(route.match.payload, place, declared_fields(config, route))


def _bare_operators(pattern: dict[str, Any], place: Place) -> Iterator[Problem]:
    """`severity: {prefix: c}` could be the operator, or a field `prefix` under `severity`."""
    for field, inner in pattern.items():
        if not isinstance(inner, dict):
            continue  # inside an `$or`, the pattern's own check refuses it
        if operator := next((key for key in inner if key in OPERATORS), None):
            advice = f"write {field}: [{{{operator}: ...}}], or {field}.{operator} for a field of that name"
            yield Problem((*place, field), f"the operator {operator} must stand in a list", advice)
        else:
            yield from _bare_operators(inner, (*place, field))


def _undeclared(pattern: dict[str, Any], place: Place, declared: set[str]) -> Iterator[Problem]:
    for key, inner in pattern.items():
        field = key.partition(".")[0]
        if key == "$or" and isinstance(inner, list):
            for at, branch in enumerate(inner):
                if isinstance(branch, dict):
                    yield from _undeclared(branch, (*place, key, at), declared)
        elif field not in declared and (advice := _meant(field, declared)):
            yield Problem((*place, key), f"no schema of this route has {field}", advice, warning=True)


def _meant(field: str, declared: set[str]) -> str | None:
    if field in _WRAPPERS:
        return "a filter starts inside the payload, so take out this level"
    near = difflib.get_close_matches(field, declared, 1, 0.85)
    return f"did you mean {near[0]}?" if near else None
