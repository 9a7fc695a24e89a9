"""Removes payload fields before an event leaves for a consumer."""

from collections.abc import Iterable
from typing import Any

ANY_DEPTH = "**."


def scrubbed(payload: dict[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    """The payload without these dotted paths. The input is left as it is, and may share parts with it.

    A path passes through lists, also takes a key that is spelled "a.b", and after `**.` starts anywhere.
    """
    paths = tuple(paths)
    if not paths:
        return payload
    here = frozenset(path.removeprefix(ANY_DEPTH) for path in paths)
    anywhere = frozenset(path.removeprefix(ANY_DEPTH) for path in paths if path.startswith(ANY_DEPTH))
    result: dict[str, Any] = _without(payload, here, anywhere)
    return result


def _without(value: Any, paths: frozenset[str], anywhere: frozenset[str]) -> Any:
    if isinstance(value, list):
        return [_without(item, paths, anywhere) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        below = _below(key, paths, anywhere)
        if below is not None:
            kept[key] = _without(item, below, anywhere) if below else item
    return kept


def _below(key: str, paths: frozenset[str], anywhere: frozenset[str]) -> frozenset[str] | None:
    """What is left of the paths under this key, or None if one of them ends in it."""
    for part in key.split("."):
        if part in paths:
            return None
        prefix = part + "."
        paths = anywhere.union(path[len(prefix) :] for path in paths if path.startswith(prefix))
    return paths
