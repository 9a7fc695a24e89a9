"""Answers "what happened to that event?". A trace holds no payload."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from factbus.aws.stack import Stack
from factbus.domain.dead_letter import arrival_letter_id
from factbus.domain.delivery import DeliveryKey
from factbus.domain.fact import Fact, Sighting, fact_key
from factbus.domain.own_events import ROUTING_DECISION
from factbus.errors import FactbusError
from factbus.operations.trace_nodes import Node, describe_delivery, fact_node, sighting_node, transport_node

MOST_EVENTS = 500
_MOST_CORRELATIONS = 10


class NotFoundError(FactbusError):
    """Nothing that is still kept has this id."""


def trace(stack: Stack, wanted: str, *, with_results: bool = False) -> dict[str, Any]:
    """The causal trees that hold an event id, a bus's EventId, a correlation id or a delivery key.

    Each node has `outcome`, `deliveries`, `repeats` (later sightings of its identity) and `caused`.
    """
    wanted = wanted.strip()
    hits, whole = _search(stack, wanted)
    transport = stack.dead_letters.get(arrival_letter_id(wanted, transport=True))
    if not hits and not transport:
        raise NotFoundError(
            f"nothing is recorded under {wanted[:80]!r}: it may still be on its way, or be past its retention"
        )
    hits = _with_originals(stack, hits)
    correlations = [] if whole else list(dict.fromkeys(filter(None, map(_correlation, hits))))
    around = [stack.facts.under_correlation(each, MOST_EVENTS) for each in correlations[:_MOST_CORRELATIONS]]
    items = list({_identity(each): each for group in (*around, hits) for each in group}.values())
    items = _with_originals(stack, items)
    parents = _parents(items)
    roots = {_root(_identity(each), parents) for each in hits}
    kept = [each for each in items if _root(_identity(each), parents) in roots]
    trees = _trees(stack, sorted(kept, key=_time), parents, with_results)
    return {
        "events": [*trees, *([transport_node(transport, wanted)] if transport else [])],
        "truncated": any(len(group) >= MOST_EVENTS for group in (*around, hits)),
    }


def _search(stack: Stack, wanted: str) -> tuple[list[Fact | Sighting], bool]:
    """With the hits: whether they are a whole correlation."""
    if not 0 < len(wanted) <= 256:
        return [], False
    with suppress(FactbusError):
        if fact := stack.facts.get(DeliveryKey.parse(wanted).fact):
            return [fact], False
    hits = stack.facts.under_id(wanted, MOST_EVENTS) + stack.facts.under_bus_id(wanted, MOST_EVENTS)
    try:
        correlated = stack.facts.under_correlation(str(UUID(wanted)), MOST_EVENTS)
    except ValueError:
        correlated = []
    return hits + correlated, not hits


def _with_originals(stack: Stack, items: list[Fact | Sighting]) -> list[Fact | Sighting]:
    """A retry may have a correlation of its own, so its fact can be missing from the one that was read."""
    have = {each.key for each in items if isinstance(each, Fact)}
    missing = {key for each in items if isinstance(each, Sighting) and (key := _original(each))} - have
    found = [*items, *stack.facts.get_many(missing).values()]
    return [each for each in found if not (isinstance(each, Fact) and _is_bookkeeping(each, found))]


def _is_bookkeeping(fact: Fact, among: Sequence[Fact | Sighting]) -> bool:
    return fact.event.name == ROUTING_DECISION and len(among) > 1


def _parents(items: Sequence[Fact | Sighting]) -> dict[str, str]:
    facts = sorted((each for each in items if isinstance(each, Fact)), key=_time)
    keys = {fact.key for fact in facts}
    originals = {_identity(each): _original(each) for each in items if isinstance(each, Sighting)}
    parents = {identity: key for identity, key in originals.items() if key and key in keys}
    by_id: dict[str | None, str] = {}
    for fact in facts:  # a cause comes before its effect, which rules out a circle
        if fact.event.causation_id in by_id:
            parents[fact.key] = by_id[fact.event.causation_id]
        by_id[fact.event.id] = fact.key
    return parents


def _root(identity: str, parents: dict[str, str]) -> str:
    while identity in parents:
        identity = parents[identity]
    return identity


def _trees(
    stack: Stack, items: Sequence[Fact | Sighting], parents: dict[str, str], with_results: bool
) -> list[Node]:
    facts = [each for each in items if isinstance(each, Fact)]
    keys = [key for fact in facts for key in _delivery_keys(fact)]
    found = stack.deliveries.get_many(keys)
    deliveries = defaultdict(list)
    for delivery in filter(None, map(found.get, keys)):
        deliveries[delivery.key.fact].append(describe_delivery(delivery, with_result=with_results))
    letter_ids = (each.dead_letter for each in items if isinstance(each, Sighting) and each.dead_letter)
    letters = stack.dead_letters.get_many(letter_ids)
    nodes = {
        _identity(each): fact_node(each, deliveries[each.key])
        if isinstance(each, Fact)
        else sighting_node(each, letters.get(each.dead_letter or ""))
        for each in items
    }
    for each in items:
        if parent := parents.get(_identity(each)):
            nodes[parent]["caused" if isinstance(each, Fact) else "repeats"].append(nodes[_identity(each)])
    return [node for identity, node in nodes.items() if identity not in parents]


def _delivery_keys(fact: Fact) -> Iterator[DeliveryKey]:
    for consumer in (*(each.consumer for each in fact.decision.chosen), *fact.backfilled):
        yield DeliveryKey(fact.key, consumer)
    if fact.decision.audit:
        yield DeliveryKey(fact.key, fact.decision.audit, audit=True)


def _original(sighting: Sighting) -> str | None:
    return fact_key(sighting.source, sighting.event_id) if sighting.source else None


def _identity(item: Fact | Sighting) -> str:
    return item.key if isinstance(item, Fact) else f"sighting {item.bus_id}"


def _correlation(item: Fact | Sighting) -> str | None:
    return item.event.correlation_id if isinstance(item, Fact) else item.correlation_id


def _time(item: Fact | Sighting) -> tuple[float, int]:
    return (item.recorded_at, item.hops) if isinstance(item, Fact) else (item.at, 0)
