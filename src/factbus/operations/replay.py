"""Replays dead letters. A conditional write claims each, so a run can be interrupted or repeated."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError
from msgspec.structs import replace

from factbus.aws.concurrently import concurrently
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.aws.table import ConditionFailedError, StoreBusyError, Write
from factbus.delivery.resending import event_for
from factbus.delivery.ringing import Ring, ring
from factbus.domain import transitions
from factbus.domain.arrival import Arrival
from factbus.domain.dead_letter import DeadLetter
from factbus.domain.delivery import Delivery, DeliveryKey
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.fact import DAY, Fact
from factbus.domain.terms import terms_today, wants_outcomes
from factbus.errors import FactbusError
from factbus.ingest.admission import admit, envelope_of, key_of, rehydrated
from factbus.ingest.examination import Finding, examine
from factbus.ingest.following_up import follow_up, tally
from factbus.operations.letters import Handled, as_handled, skipped, tidy_soon, while_unhandled
from factbus.operations.pacing import paced

_STILL_TAKEN = "its id still belongs to other content: discard it, or replay it with --as-new"


def replay(
    stack: Stack,
    letters: Iterable[DeadLetter],
    *,
    dry_run: bool = False,
    rate: float | None = None,
    as_new: bool = False,
) -> Iterator[Handled]:
    """`rate` is letters a second. With `as_new`, a conflict is recorded under an id of its own."""
    stack.live_config.get(fresh=True)
    for letters_now in paced(letters, None if dry_run else rate):
        batch = _Batch(stack, stack.live_config.get(), dry_run=dry_run, as_new=as_new)
        batch.read_ahead(letters_now)
        batch.reopen_together(letters_now)
        results = concurrently(batch.replay, letters_now, waits=batch.is_left)
        batch.finish()
        yield from map(as_handled, letters_now, results)
    if not dry_run:
        tidy_soon(stack)


class _Reopening(NamedTuple):
    """Reopens a delivery and marks its letter, which must be done together."""

    writes: list[Write]
    ring: Ring


class _Batch:
    def __init__(self, stack: Stack, live: Live, *, dry_run: bool, as_new: bool) -> None:
        self._stack = stack
        self._live = live
        self._dry_run = dry_run
        self._as_new = as_new
        self._rings: list[Ring] = []
        self._findings: list[Finding] = []
        self._dead: dict[DeliveryKey, Delivery] = {}
        self._facts: dict[str, Fact] = {}
        self._reopened: dict[str, Handled] = {}

    def read_ahead(self, letters: Iterable[DeadLetter]) -> None:
        """Two calls for the batch. Whatever they miss is read letter by letter."""
        keys = [DeliveryKey.parse(letter.id) for letter in letters if letter.kind == "exhausted"]
        with suppress(Exception):
            self._dead = self._stack.deliveries.get_many(keys)
            self._facts = self._stack.facts.get_many(key.fact for key in keys)

    def reopen_together(self, letters: Iterable[DeadLetter]) -> None:
        """One transaction for those that were read ahead. If it fails, each is replayed by itself."""
        ready = [each for each in letters if each.replayable and each.id in map(str, self._dead)]
        if len(ready) < 2 or self._dry_run:
            return
        now = self._stack.now()
        plans = concurrently(lambda letter: self._reopening(letter, now), ready, waits=lambda _: False)
        reopenings = [each for each in plans if isinstance(each, _Reopening)]
        with suppress(ConditionFailedError, StoreBusyError, BotoCoreError, ClientError):
            if reopenings:
                self._stack.facts_table.transact([write for each in reopenings for write in each.writes], 1)
            self._reopened = {each.id: each for each in map(self._sent, reopenings)}

    def is_left(self, letter: DeadLetter) -> bool:
        return letter.id not in self._reopened

    def replay(self, seen: DeadLetter) -> Handled:
        if not self.is_left(seen):
            return self._reopened[seen.id]
        for letter in while_unhandled(self._stack, seen):
            if handled := self._redeliver(letter) if letter.kind == "exhausted" else self._readmit(letter):
                return handled
        return skipped(seen)

    def finish(self) -> None:
        counts: Counter[str] = Counter()
        ring(self._stack, self._live.layout, self._rings)
        follow_up(self._stack, self._findings, counts)
        tally(self._stack, counts)

    def _redeliver(self, letter: DeadLetter) -> Handled | None:
        """None if the delivery or the letter has changed meanwhile."""
        plan = self._reopening(letter, self._stack.now())
        if isinstance(plan, Handled):
            return plan
        try:
            self._stack.facts_table.transact(plan.writes)
        except ConditionFailedError:
            return None
        return self._sent(plan)

    def _sent(self, reopening: _Reopening) -> Handled:
        self._rings.append(reopening.ring)
        key = reopening.ring.delivery.key
        return Handled(id=str(key), outcome="retrying", detail=f"sent to {key.consumer}")

    def _reopening(self, letter: DeadLetter, now: float) -> _Reopening | Handled:
        stack, judge, key = self._stack, self._live.judge, DeliveryKey.parse(letter.id)
        dead = self._dead.pop(key, None) or stack.deliveries.get(key)  # after a lost race, it is read afresh
        fact = self._facts.pop(key.fact, None) or stack.facts.get(key.fact)
        if dead is None or fact is None:
            raise FactbusError(
                "its fact is no longer kept: take the event from `dlq show`, and emit it again"
            )
        if dead.state != "dead" or dead.round != letter.round:
            return skipped(letter)
        event = event_for(stack, fact, dead)
        terms = terms_today(judge, fact, event, key)
        if self._dry_run:
            return Handled(id=letter.id, outcome="would replay", detail=f"to {key.consumer}")
        dead = replace(dead, kept_until=stack.facts.keep(fact, now + DAY, now))
        max_wait = judge.config.consumers[key.consumer].max_wait_seconds
        reopened = transitions.replayed(dead, terms, now, max_wait, outcome=wants_outcomes(judge, fact, key))
        delivery, write = stack.deliveries.replacing(dead, reopened)
        marked = stack.dead_letters.changing(letter, letter.handled("retrying"), now)
        return _Reopening([marked, write], Ring(delivery, event, terms.scrub))

    def _readmit(self, letter: DeadLetter) -> Handled | None:
        """Judges the arrival again. Its identity keeps a repeat of this from making a second fact."""
        stack = self._stack
        kept = stack.dead_letters.contents(letter.id).arrival
        if kept is None:
            return None
        arrival = replace(kept, accepted_at=stack.now())
        try:
            event = envelope_of(arrival)
            if self._as_new and letter.kind == "conflict":
                event = event.model_copy(update={"id": f"{(event.id or '')[:220]}~{letter.id}"})
            if self._dry_run:
                return self._rehearse(letter, arrival, event)
            finding = examine(stack, self._live, arrival, event)
        except InvalidEventError as error:
            if self._dry_run:
                raise
            finding = Finding("rejected", arrival, reason=str(error))
        if finding.reason:
            why = _STILL_TAKEN if finding.outcome == "conflict" else finding.reason
            after = replace(letter, status="exhausted", reason=finding.reason, attempts=letter.attempts + 1)
            handled = Handled(id=letter.id, outcome="failed", detail=why)
        else:
            after = letter.handled("replayed")
            detail = "recorded" if finding.recording else "it was already a fact"
            handled = Handled(id=letter.id, outcome="replayed", detail=detail)
        if finding.recording:
            self._findings.append(finding)
        return handled if stack.dead_letters.change(letter, after, stack.now()) else None

    def _rehearse(self, letter: DeadLetter, arrival: Arrival, event: Event) -> Handled:
        event = rehydrated(self._stack, event)
        fact = admit(self._stack, self._live, arrival, event, event.content_hash())
        known = self._stack.facts.known([key_of(event)]).get(fact.key)
        if known and known.content != fact.content:
            raise FactbusError(_STILL_TAKEN)
        consumers = ", ".join(each.consumer for each in fact.decision.chosen) or "no consumer"
        detail = "it is already a fact" if known else f"to {consumers}"
        return Handled(id=letter.id, outcome="would replay", detail=detail)
