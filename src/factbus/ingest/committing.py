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
    rings, writes = _deliveries(stack, live, fact, fact.recorded_at)
    return stack.facts.record(fact, [*besides, *writes]) or Recording(fact, rings)


def commit_together(
    stack: Stack, judged: Sequence[tuple[Live, Fact]], now: float
) -> list[Recording | Taken | None]:
    """All are recorded or, if any identity is taken, none is. None is then for the others."""
    staged = [(fact, *_deliveries(stack, live, fact, now)) for live, fact in judged]
    taken = stack.facts.record_together([(fact, writes) for fact, _, writes in staged])
    return [taken.get(at) if taken else Recording(fact, rings) for at, (fact, rings, _) in enumerate(staged)]


def rows_of(fact: Fact) -> int:
    """How many items of a transaction it takes."""
    return 1 + len(_recipients(fact))


def _recipients(fact: Fact) -> list[tuple[Chosen, bool]]:
    """With each, whether it gets the audit record."""
    auditor = [(Chosen(consumer=fact.decision.audit), True)] if fact.decision.audit else []
    return [*((chosen, False) for chosen in fact.decision.chosen), *auditor]


def _deliveries(stack: Stack, live: Live, fact: Fact, now: float) -> tuple[list[Ring], list[Write]]:
    rings, writes = [], []
    for chosen, audit in _recipients(fact):
        consumer = live.config.consumers.get(chosen.consumer)
        outcome = wants_outcomes(live.judge, fact, DeliveryKey(fact.key, chosen.consumer, audit))
        max_wait = consumer.max_wait_seconds if consumer else DAY
        opened = transitions.opened(fact, chosen, now, max_wait, audit=audit, outcome=outcome)
        delivery, write = stack.deliveries.creating(opened)
        rings.append(Ring(delivery, audit_of_fact(fact) if audit else fact.event, chosen.scrub))
        writes.append(write)
    return rings, writes
