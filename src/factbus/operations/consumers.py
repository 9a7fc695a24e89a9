"""Holds and releases a consumer by hand, and sends it facts that it never had."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from factbus.aws.concurrently import concurrently
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.aws.table import ConditionFailedError
from factbus.delivery.ringing import Ring, ask_for, ring
from factbus.domain import transitions
from factbus.domain.commands import INVESTIGATION_REQUESTED
from factbus.domain.decision import Chosen
from factbus.domain.delivery import DeliveryKey
from factbus.domain.doorbell import Chore
from factbus.domain.event import Event
from factbus.domain.fact import DAY, Fact
from factbus.domain.gate import Circuit
from factbus.domain.spelling import did_you_mean
from factbus.domain.terms import wants_outcomes
from factbus.errors import FactbusError
from factbus.operations.pacing import paced


class NoSuchConsumerError(FactbusError):
    """The live config does not have it."""


class Missed(NamedTuple):
    fact: Fact
    terms: Chosen


def live_with(stack: Stack, consumer: str) -> Live:
    live = stack.live_config.get(fresh=True)
    if consumer not in live.config.consumers:
        advice = did_you_mean(consumer, live.config.consumers) or "add it and run `factbus apply`"
        raise NoSuchConsumerError(f"the live config has no consumer {consumer!r}: {advice}")
    return live


def pause(stack: Stack, consumer: str) -> None:
    """Its deliveries wait without spending attempts, for up to its max_wait."""
    live_with(stack, consumer)
    stack.gates.set_paused(consumer, True)


def resume(stack: Stack, consumer: str) -> None:
    """Also closes its circuit: the operator knows that it is back."""
    live_with(stack, consumer)
    stack.gates.set_circuit(consumer, Circuit())
    stack.gates.set_paused(consumer, False)
    ask_for(stack, [Chore(task="sweep_consumer", subject=consumer)])


def missed_by(stack: Stack, consumer: str, since: float, until: float | None) -> Iterator[Missed]:
    """Facts that today's routes lead to the consumer, and that it was never sent. The oldest first."""
    live = live_with(stack, consumer)
    globs = [glob for route in live.config.routes if consumer in route.to for glob in route.match.events]
    if not globs:
        raise FactbusError(f"no route leads to {consumer}: add one and run `factbus apply` first")
    for fact in stack.facts.between(since, stack.now() if until is None else until, types=globs):
        if consumer in fact.backfilled or any(each.consumer == consumer for each in fact.decision.chosen):
            continue
        if fact.stale or fact.event.name == INVESTIGATION_REQUESTED:  # a request is for its one owner
            continue
        today = live.judge.router.decide(stack.facts.whole_event(fact), fact.inherited)
        yield from (Missed(fact, each) for each in today.chosen if each.consumer == consumer)


def backfill(stack: Stack, missed: Iterator[Missed], rate: float | None = None) -> Iterator[int]:
    """Yields how many it sent, batch by batch. Running it again sends only what is still missing."""
    live = stack.live_config.get()
    for batch in paced(missed, rate):
        results = concurrently(
            lambda each: _open(stack, live, each, stack.facts.whole_event(each.fact)), batch
        )
        rings = [each for each in results if isinstance(each, Ring)]
        ring(stack, live.layout, rings)
        yield len(rings)
        for failure in results:
            if isinstance(failure, Exception):
                raise failure


def _open(stack: Stack, live: Live, missed: Missed, event: Event) -> Ring | None:
    now, consumer = stack.now(), missed.terms.consumer
    fact = replace(missed.fact, expires_at=stack.facts.keep(missed.fact, now + DAY, now))
    opened = transitions.opened(
        fact,
        replace(missed.terms, sla_seconds=None, priority="normal"),  # old facts must not overtake new ones
        now,
        live.config.consumers[consumer].max_wait_seconds,
        outcome=wants_outcomes(live.judge, fact, DeliveryKey(fact.key, consumer)),
    )
    delivery, write = stack.deliveries.creating(opened, only_if_new=True)
    try:
        stack.facts_table.transact([write, stack.facts.noting_backfill(fact, consumer)])
    except ConditionFailedError:
        return None
    return Ring(delivery, event, missed.terms.scrub)
