"""A route's filter, as the part of an EventBridge rule that is never narrower than it."""

from typing import Any

from factbus.domain.config.routes import Match
from factbus.domain.patterns import Pattern
from factbus.domain.patterns.parse import Alternative, Condition

_LARGEST_NUMBER = 5e9  # the range in which AWS documents numeric matching
_DECIMALS = 6
_HAS_REF = {"$ref": [{"exists": True}]}


def bus_filter(match: Match) -> dict[str, Any]:
    """Empty if the bus can decide nothing by it."""
    pattern: dict[str, Any] = {}
    detail: dict[str, Any] = {}
    if match.source and _safe(source := _condition(match.source)):
        pattern["source"] = source.written
    if match.version and _safe(version := _condition(match.version)):
        unstated = [{"exists": False}] if version.accepts(1) else []  # an event without a version has 1
        detail["version"] = [*version.written, *unstated]
    payloads = [_nested(each) for each in Pattern(match.payload).alternatives] if match.payload else []
    if payloads and all(payloads):
        detail["$or"] = [*({"payload": each} for each in payloads), _HAS_REF]  # the bus cannot see into S3
    return pattern | ({"detail": detail} if detail else {})


def _condition(values: tuple[Any, ...]) -> Condition:
    return Pattern({"field": list(values)}).alternatives[0][("field",)]


def _nested(alternative: Alternative) -> dict[str, Any]:
    parents = {path[:length] for path in alternative for length in range(len(path))}
    pattern: dict[str, Any] = {}
    for path, condition in alternative.items():
        if _safe(condition) and path not in parents and not {"", "$or"} & set(path):
            node = pattern
            for key in path[:-1]:
                node = node.setdefault(key, {})
            node[path[-1]] = condition.written
    return pattern


def _safe(condition: Condition) -> bool:
    """Leaves to ingest what has a quota (wildcards), or what AWS may refuse or judge more narrowly."""
    return not condition.may_be_absent and _plain(condition.written)


def _plain(value: Any) -> bool:
    if isinstance(value, dict):
        return not {"wildcard", "cidr"} & value.keys() and _plain(list(value.values()))
    if isinstance(value, list):
        return all(map(_plain, value))
    if isinstance(value, int | float):
        return abs(value) <= _LARGEST_NUMBER and round(value, _DECIMALS) == value
    return True
