"""Looks after one consumer's open deliveries, whatever has happened to their doorbells."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

from msgspec.structs import replace

from factbus.aws.deliveries import Due
from factbus.aws.live_config import Live
from factbus.aws.queues import FULL_BATCH
from factbus.aws.stack import Stack
from factbus.aws.table import chunks
from factbus.delivery.ledger import Ledger
from factbus.delivery.relay import REMOVED
from factbus.delivery.resending import ring_again
from factbus.delivery.ringing import ask_for
from factbus.domain import transitions
from factbus.domain.delivery import Delivery
from factbus.domain.doorbell import Chore
from factbus.domain.fact import DAY, Fact

GRACE_SECONDS = 20
"""A doorbell that is younger than this is taken to be on its way."""
_MOST_PER_PASS = 5000
_LARGEST_COUNTED_BACKLOG = 20_000
_CHUNK = 25
_KEEP_AHEAD = 3 * DAY


class ConsumerSweep:
    def __init__(self, stack: Stack, live: Live, name: str, deadline: float) -> None:
        self._stack = stack
        self._live = live
        self._name = name
        self._deadline = deadline
        self._ledger = Ledger(stack)
        consumer = live.config.consumers.get(name)
        self._seen_after = min(consumer.max_wait_seconds if consumer else DAY, transitions.LONGEST_UNSEEN)

    def run(self, *, asked: bool = False) -> None:
        """`asked` is for a probe or a drain, which has no reason to think that doorbells are on their way."""
        stack, now = self._stack, self._stack.now()
        cutoff = now if asked else now - GRACE_SECONDS
        oldest = next(stack.deliveries.waiting(self._name, cutoff, page=1), None)
        if oldest is None:
            return
        gate, backlog = stack.gates.get(self._name, fresh=True), self._backlog()
        if (gate.holds or backlog) and oldest.due <= now - self._seen_after:
            self._look_at_held(gate.why or "its queue was not read in time; is its worker running?")
        if gate.may_probe(now) and not backlog:
            self._probe()
        elif not gate.holds and backlog <= _LARGEST_COUNTED_BACKLOG:
            self._ring_unheard(backlog, now, cutoff, back_off=not asked)

    def bury_all(self) -> bool:
        """For a consumer that was removed. True if it had nothing open."""
        due = list(islice(self._stack.deliveries.waiting(self._name), _MOST_PER_PASS))
        for chunk in chunks(due, _CHUNK):
            if self._stack.now() < self._deadline:
                self._ledger.bury(self._read(chunk), REMOVED)
        return not due

    def _backlog(self) -> int:
        queues = self._live.layout.queues_of(self._name)
        depths = (self._stack.queues.depth(self._stack.names.resource(queue.suffix)) for queue in queues)
        return sum(depth.visible for depth in depths if depth)

    def _ring_unheard(self, backlog: int, now: float, cutoff: float, *, back_off: bool) -> None:
        """The newest due deliveries are taken to be in the queue's messages. The rest have no doorbell."""
        sharing = 1 if self._live.layout.queues_of(self._name)[0].pulled else FULL_BATCH
        most = min(backlog * sharing, _LARGEST_COUNTED_BACKLOG) + _MOST_PER_PASS
        due = list(islice(self._stack.deliveries.waiting(self._name, now), most))
        at_one_moment = (list(alike) for _, alike in groupby(due, key=lambda each: each.due))
        messages = [together for alike in at_one_moment for together in chunks(alike, sharing)]
        missing = messages[: max(0, len(messages) - backlog)]
        unheard = [each for together in missing for each in together if each.due <= cutoff]
        rung = self._ring(unheard[:_MOST_PER_PASS], back_off=back_off)
        if rung and (len(due) == most or len(unheard) > _MOST_PER_PASS):
            self._continue_later()

    def _ring(self, due: Sequence[Due], *, back_off: bool) -> int:
        rung = 0
        for chunk in chunks(due, _CHUNK):
            if self._stack.now() >= self._deadline:
                self._continue_later()
                return 0
            rung += self._ring_chunk(self._read(chunk), back_off=back_off)
        return rung

    def _ring_chunk(self, deliveries: Sequence[Delivery], *, back_off: bool) -> int:
        now = self._stack.now()
        # Rows that are being tried are overdue too, as a lease leaves `due` alone. They cost one read.
        deliveries = [d for d in deliveries if not d.being_tried(now) or d.fact_expires_soon(now)]
        facts = self._stack.facts.get_many(each.key.fact for each in deliveries)
        kept = self._keep_facts(deliveries, facts)

        def step(at: int, delivery: Delivery) -> Delivery | None:
            if delivery.revision != deliveries[at].revision:
                return None  # someone is at it
            delivery = replace(delivery, kept_until=kept[at])
            if delivery.not_before > now:
                return transitions.passed_over(delivery, now, self._seen_after)
            return transitions.rung(delivery, now, back_off=back_off)

        moves = self._ledger.advance(deliveries, step)
        ready = [m.delivery for m in moves if m.made and m.delivery and m.delivery.not_before <= now]
        ring_again(self._stack, self._live, sorted(ready, key=lambda each: each.accepted_at), facts)
        return len(ready)

    def _probe(self) -> None:
        """Ringing moves a row to the back, so probes take turns and a poison event cannot be every one."""
        ready = self._ready()
        if first := next(ready, None):
            # A look at an acknowledged one cannot close the circuit, so it serves only if no other waits.
            calls = (each for each in chain([first], ready) if each.state != "acknowledged")
            self._ring_chunk([next(calls, first)], back_off=False)

    def _ready(self) -> Iterator[Delivery]:
        """Those that may be tried now, the longest overdue first. Rows are read as they are asked for."""
        now = self._stack.now()
        due = self._stack.deliveries.waiting(self._name, now, _CHUNK)
        while self._stack.now() < self._deadline and (chunk := list(islice(due, _CHUNK))):
            yield from (each for each in self._read(chunk) if each.not_before <= now)

    def _look_at_held(self, why: str) -> None:
        """Ends those that have waited out max_wait, and keeps the others' facts alive."""
        now = self._stack.now()
        due = islice(self._stack.deliveries.waiting(self._name, now - self._seen_after), _MOST_PER_PASS)
        for chunk in chunks(list(due), _CHUNK):
            if self._stack.now() < self._deadline:
                self._hold_chunk([each for each in self._read(chunk) if not each.being_tried(now)], why)

    def _hold_chunk(self, deliveries: Sequence[Delivery], why: str) -> None:
        now = self._stack.now()
        expiring = [each.key.fact for each in deliveries if each.fact_expires_soon(now)]
        kept = self._keep_facts(deliveries, self._stack.facts.get_many(expiring))

        def step(at: int, delivery: Delivery) -> Delivery | None:
            if delivery.revision != deliveries[at].revision:
                return None
            delivery = replace(delivery, kept_until=kept[at])
            if now >= delivery.give_up_at:
                return transitions.buried(delivery, now, f"waited longer than max_wait: {why}")
            return transitions.passed_over(delivery, now, self._seen_after)

        self._ledger.advance(deliveries, step)

    def _keep_facts(self, deliveries: Sequence[Delivery], facts: dict[str, Fact]) -> list[float]:
        now = self._stack.now()
        return [
            self._stack.facts.keep(facts[each.key.fact], now + _KEEP_AHEAD, now)
            if each.fact_expires_soon(now) and each.key.fact in facts
            else each.kept_until
            for each in deliveries
        ]

    def _read(self, due: Sequence[Due]) -> list[Delivery]:
        """The index lags, so only the rows say what is still open."""
        rows = self._stack.deliveries.get_many(each.key for each in due)
        return [rows[each.key] for each in due if each.key in rows and rows[each.key].is_open]

    def _continue_later(self) -> None:
        ask_for(self._stack, [Chore(task="sweep_consumer", subject=self._name)], delay=1)
