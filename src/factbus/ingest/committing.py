"""Commits a fact and its deliveries in one transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from factbus.aws.facts import Taken
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.aws.table import Write
from factbus.delivery.ringing import Ring
from factbus.domain import transitions
from factbus.domain.decision import Chosen
from factbus.domain.delivery import DeliveryKey
from factbus.domain.fact import DAY, Fact
from factbus.domain.own_events import audit_of_fact
from factbus.domain.terms import wants_outcomes


class Recording(NamedTuple):
    fact: Fact
    rings: list[Ring]
    """To send once the batch is committed."""


def commit(stack: Stack, live: Live, fact: Fact, besides: Sequence[Write] = ()) -> Recording | Taken:
    """Raises ConditionFailedError if the identity is free, and a condition of `besides` fails."""
    rings, writes = _deliveries(stack, live, fact)
    return stack.facts.record(fact, [*besides, *writes]) or Recording(fact, rings)


def commit_together(stack: Stack, judged: Sequence[tuple[Live, Fact]]) -> list[Recording]:
    """Raises unless every identity is free."""
    staged = [(fact, *_deliveries(stack, live, fact)) for live, fact in judged]
    stack.facts.record_together((fact, writes) for fact, _, writes in staged)
    return [Recording(fact, rings) for fact, rings, _ in staged]


def rows_of(fact: Fact) -> int:
    """How many items of a transaction it takes."""
    return 1 + len(fact.decision.chosen) + bool(fact.decision.audit)


def _deliveries(stack: Stack, live: Live, fact: Fact) -> tuple[list[Ring], list[Write]]:
    wanted = [(chosen, False) for chosen in fact.decision.chosen]
    if fact.decision.audit:
        wanted.append((Chosen(consumer=fact.decision.audit), True))
    rings, writes = [], []
    for chosen, audit in wanted:
        consumer = live.config.consumers.get(chosen.consumer)
        outcome = wants_outcomes(live.judge, fact, DeliveryKey(fact.key, chosen.consumer, audit))
        max_wait = consumer.max_wait_seconds if consumer else DAY
        opened = transitions.opened(fact, chosen, fact.recorded_at, max_wait, audit=audit, outcome=outcome)
        delivery, write = stack.deliveries.creating(opened)
        rings.append(Ring(delivery, audit_of_fact(fact) if audit else fact.event, chosen.scrub))
        writes.append(write)
    return rings, writes
