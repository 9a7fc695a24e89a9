"""Whether a workflow's shadow got what its direct trigger did."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from factbus.domain import jsontext, limits
from factbus.domain.event import timestamp_of
from factbus.domain.overview import View

Side = Literal["direct", "shadow"]
_ABSENT = object()


class Seen(NamedTuple):
    """One input of the workflow, by either way."""

    side: Side
    at: float
    where: str
    """An event's id, an execution or a line."""
    values: dict[str, Any]
    """The chosen fields, by their payload paths. One that it lacks is left out."""


class Difference(View, frozen=True):
    only_in: Side
    at: str
    where: str
    values: dict[str, Any]
    why: str


class Parity(View, frozen=True):
    matched: int
    parity: float | None
    """The matched, as a share of them and the differences together. Null with no data."""
    first_at: str | None
    last_at: str | None
    differences: list[Difference]


def values_in(document: Any, paths: dict[str, str]) -> dict[str, Any]:
    """By name, the value at each dotted path."""
    found = {name: _at(document, path) for name, path in paths.items()}
    return {name: value for name, value in found.items() if value is not _ABSENT}


def compare(
    seen: Iterable[Seen], fields: Sequence[str], tolerance: float, span: tuple[float, float]
) -> Parity:
    """Pairs them one to one. What lies outside `span` counts only as a partner of something inside."""
    waiting: dict[bytes, deque[Seen]] = defaultdict(deque)
    sides: dict[bytes, set[Side]] = defaultdict(set)
    pairs: list[tuple[Seen, Seen]] = []
    alone: list[Seen] = []
    for each in sorted(seen, key=lambda each: each.at):
        if len(each.values) < len(fields):
            alone.append(each)  # or a misspelt field would make everything match
            continue
        queue = waiting[_key(each)]
        sides[_key(each)].add(each.side)
        while queue and each.at - queue[0].at > tolerance:
            alone.append(queue.popleft())
        if queue and queue[0].side != each.side:
            pairs.append((queue.popleft(), each))  # the oldest first, which pairs the most
        else:
            queue.append(each)

    def inside(each: Seen) -> bool:
        return span[0] <= each.at <= span[1]

    def why(each: Seen) -> str:
        if lacking := [field for field in fields if field not in each.values]:
            return f"it has no {', '.join(lacking)}"
        if len(sides[_key(each)]) == 2:
            return f"a repeat, or its partner is more than {tolerance:g} s away"
        return "the shadow never got it" if each.side == "direct" else "the workflow never got it directly"

    alone = sorted(filter(inside, [*alone, *(e for q in waiting.values() for e in q)]), key=lambda e: e.at)
    matched = [pair[0] for pair in pairs if any(map(inside, pair))]
    times = [each.at for each in (*matched, *alone)]
    return Parity(
        matched=len(matched),
        parity=len(matched) / len(times) if times else None,
        first_at=timestamp_of(min(times)) if times else None,
        last_at=timestamp_of(max(times)) if times else None,
        differences=[
            Difference(
                only_in=each.side,
                at=timestamp_of(each.at),
                where=each.where,
                values=each.values,
                why=why(each),
            )
            for each in alone
        ],
    )


def _key(seen: Seen) -> bytes:
    return jsontext.canonical(seen.values, limits.PAYLOAD_DEPTH + 1)


def _at(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    step, dot, rest = path.partition(".")
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return _at(value[int(step)], rest) if dot else value[int(step)]
    return _at(value[step], rest) if dot and isinstance(value, dict) and step in value else _ABSENT
