"""Moves deliveries from state to state. The relay, workers and the sweep all write through it."""

import logging
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.queues import LONGEST_DELAY
from factbus.aws.stack import Stack
from factbus.delivery.ringing import ask_for
from factbus.domain import transitions
from factbus.domain.answer import Answer
from factbus.domain.delivery import Delivery
from factbus.domain.doorbell import Chore
from factbus.domain.figures import counts_of

_MOST_RACES = 5
_SETTLE_WAITS = (0.2, 0.5, 1, 2, 4)
_log = logging.getLogger(__name__)


class Move(NamedTuple):
    delivery: Delivery | None
    """As the row now stands. None if it is gone."""
    made: bool = False
    busy: bool = False
    """The table refused the write for now."""

    def again_in(self, now: float, longest: float = LONGEST_DELAY) -> float | None:
        """When its doorbell should be heard again. None to delete it: a long wait is the sweep's."""
        if self.busy:
            return 2
        if self.delivery is None or not self.delivery.is_open or self.delivery.not_before - now > longest:
            return None
        if self.delivery.fact_expires_soon(now):
            return None  # only the sweep can keep the fact, and it sees only what is overdue
        return max(0, self.delivery.not_before - now)


class Ledger:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack

    def claim(self, rung: Sequence[Delivery], lease_seconds: float) -> list[tuple[Move, bool]]:
        """Leases what doorbells name. With each move: whether the caller should now try that delivery.

        An acknowledged one is not leased. Trying it means asking how it ended, which is harmless to repeat.
        """
        now = self._stack.now()

        def ready(at: int, delivery: Delivery) -> bool:
            # A doorbell of an earlier round holds the event as an older config scrubbed it.
            return delivery.is_open and delivery.round == rung[at].round and delivery.not_before <= now

        def step(at: int, delivery: Delivery) -> Delivery | None:
            if not ready(at, delivery):
                return None
            if delivery.state != "acknowledged":
                return transitions.leased(delivery, now, lease_seconds)
            # A doorbell holds a copy of its row, and only a write shows whether the row has moved on.
            return delivery if delivery is rung[at] else None

        claims = []
        for at, move in enumerate(self.advance(rung, step)):
            found = move.delivery
            if found is None or found.round != rung[at].round:
                claims.append((Move(None), False))
            else:
                polled = found.state == "acknowledged" and ready(at, found)
                claims.append((move, found.is_open and (move.made or polled)))
        return claims

    def extend(self, held: Sequence[Delivery], lease_seconds: float) -> list[Move]:
        now = self._stack.now()
        return self.advance(
            held, lambda at, d: transitions.extended(d, now, lease_seconds) if d.same_try(held[at]) else None
        )

    def settle(self, tried: Sequence[tuple[Delivery, Answer]]) -> list[Move]:
        """Records answers. It persists, because an answer that is not recorded means a repeated call."""
        now = self._stack.now()

        def step(at: int, delivery: Delivery) -> Delivery | None:
            mine, answer = tried[at]
            late_success = answer.kind == "completed" and delivery.is_open and delivery.round == mine.round
            if delivery.same_try(mine) or late_success:
                return transitions.answered(delivery, answer, now, random.random())
            return None

        moves = [Move(delivery, busy=True) for delivery, _ in tried]
        for wait in (*_SETTLE_WAITS, 0):
            left = [at for at, move in enumerate(moves) if move.busy]
            try:
                for at, move in self._advance({at: tried[at][0] for at in left}, step).items():
                    moves[at] = move
            except (BotoCoreError, ClientError):
                _log.exception("answers were not recorded")
            if not any(move.busy for move in moves):
                break
            time.sleep(wait)
        return moves

    def bury(self, deliveries: Sequence[Delivery], reason: str) -> list[Move]:
        """Ends open deliveries, but for any that is being tried this moment."""
        now = self._stack.now()

        def step(_: int, delivery: Delivery) -> Delivery | None:
            idle = delivery.is_open and not delivery.being_tried(now)
            return transitions.buried(delivery, now, reason) if idle else None

        return self.advance(deliveries, step)

    def advance(
        self, deliveries: Sequence[Delivery], step: Callable[[int, Delivery], Delivery | None]
    ) -> list[Move]:
        """Applies `step(position, delivery)` to each, and again to the current row if that has moved on."""
        moves = self._advance(dict(enumerate(deliveries)), step)
        return [moves[at] for at in range(len(deliveries))]

    def _advance(
        self, current: dict[int, Delivery], step: Callable[[int, Delivery], Delivery | None]
    ) -> dict[int, Move]:
        moves: dict[int, Move] = {}
        made: list[tuple[Delivery, Delivery]] = []
        try:
            for _ in range(_MOST_RACES):
                changes = {}
                for at, before in current.items():
                    after = step(at, before)
                    moves[at] = Move(before, busy=after is not None)
                    if after is not None:
                        changes[at] = (before, after)
                current = {}
                for at, swap in zip(changes, self._stack.deliveries.swap([*changes.values()]), strict=True):
                    if swap is None:
                        continue
                    if swap.current is None:
                        moves[at] = Move(None)
                    elif swap.won:
                        moves[at] = Move(swap.current, made=True)
                        made.append((changes[at][0], swap.current))
                    else:
                        current[at] = swap.current
                if not current:
                    break
        except (BotoCoreError, ClientError):
            if not made:  # otherwise the caller must learn of those, and the rest stand as busy
                raise
        finally:
            self._follow_up(made)
        return moves

    def _follow_up(self, made: Sequence[tuple[Delivery, Delivery]]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        last_status: dict[str, str] = {}
        for before, after in made:
            if after.steps != before.steps and before.is_open:
                last_status[after.consumer] = after.steps[-1].what if after.is_open else after.state
                counts[after.consumer].update(counts_of(before, after))
                _log_step(after)
        ended = [after for before, after in made if before.is_open and after.needs_wrap_up]
        if ended:
            ask_for(self._stack, [Chore(task="wrap_up", subject=str(each.key)) for each in ended])
        for consumer, status in last_status.items():
            try:
                self._stack.tallies.add_for_consumer(consumer, self._stack.now(), counts[consumer], status)
            except (BotoCoreError, ClientError):
                _log.exception("counters were not updated", extra={"consumer": consumer})


def _log_step(delivery: Delivery) -> None:
    step = delivery.steps[-1]
    extra = {"correlation_id": delivery.correlation_id, "delivery": str(delivery.key), "detail": step.detail}
    _log.log(logging.WARNING if delivery.reason else logging.INFO, step.what, extra=extra)
