"""One consumer's receipts, which are its deliveries' rows, and what to do while they are out of reach."""

import logging
import threading
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.clients import error_code
from factbus.aws.stack import Stack
from factbus.aws.table import StoreBusyError
from factbus.delivery.circuit import admitted, note_answers
from factbus.delivery.ledger import Ledger, Move
from factbus.domain import transitions
from factbus.domain.answer import Answer
from factbus.domain.delivery import Delivery, DeliveryKey

_STORE_ERRORS = (BotoCoreError, ClientError, StoreBusyError)
_MOST_OWED = 10_000
_log = logging.getLogger(__name__)


class Turn(NamedTuple):
    move: Move
    """What becomes of the message if the work is not run."""
    to_run: Delivery | None = None
    leased: bool = False


class Receipts:
    def __init__(self, stack: Stack, name: str, lease_seconds: float, *, fail_open: bool) -> None:
        self._stack = stack
        self._name = name
        self._lease_seconds = lease_seconds
        self._fail_open = fail_open
        self._ledger = Ledger(stack)
        self._was_admitted = True
        self._owed: dict[tuple[DeliveryKey, int], tuple[Delivery, Answer]] = {}
        """Finished work whose receipt is still to be written, by delivery and round."""
        self._lock = threading.Lock()

    @property
    def owed(self) -> int:
        return len(self._owed)

    def take(self, rung: Delivery) -> Turn:
        """Decides whether the work that a doorbell names is run now."""
        if (rung.key, rung.round) in self._owed:
            return Turn(Move(None))
        try:
            self._was_admitted = admitted(self._stack, self._name, 1) > 0
            if not self._was_admitted:
                return Turn(Move(None))
        except _STORE_ERRORS:
            if not self._was_admitted:
                raise  # an outage does not end a pause
        try:
            [(move, mine)] = self._ledger.claim([rung], self._lease_seconds)
        except _STORE_ERRORS as error:
            if not self._may_go_on(error):
                raise
            move, mine = Move(rung, busy=True), False
        if mine:
            return Turn(move, move.delivery, leased=True)
        if move.busy and self._may_go_on(None):
            _log.warning("running without a receipt check", extra=about(rung))
            return Turn(move, rung)
        if move.delivery and not move.delivery.is_open and not move.made:
            self._note_skip(move.delivery)
        return Turn(move)

    def extend(self, held: Delivery) -> None:
        try:
            if held.state == "running":
                self._ledger.extend([held], self._lease_seconds)
        except _STORE_ERRORS:
            _log.warning("the lease was not extended", extra=about(held))

    def record(self, tried: Delivery, answer: Answer, *, leased: bool) -> Move:
        move = self._write(tried, answer, leased=leased)
        if not move.busy:
            return move
        if answer.kind in ("failed", "unreachable"):
            return Move(transitions.answered(tried, answer, self._stack.now(), 0.5))
        with self._lock:
            self._owed[tried.key, tried.round] = (tried, answer)
        return Move(None)

    def catch_up(self) -> None:
        """Writes the receipts that an outage held back, and stops at the first that still fails."""
        with self._lock:
            owed = list(self._owed.items())
        for key, (tried, answer) in owed:
            if self._write(tried, answer, leased=False).busy:
                return
            with self._lock:
                self._owed.pop(key, None)

    def _write(self, tried: Delivery, answer: Answer, *, leased: bool) -> Move:
        try:
            if not leased and tried.state != "running":
                # Only a leased try counts as an attempt.
                [(move, mine)] = self._ledger.claim([tried], self._lease_seconds)
                if move.busy:
                    return move
                tried = move.delivery if mine and move.delivery else tried
        except _STORE_ERRORS:
            return Move(tried, busy=True)
        [move] = self._ledger.settle([(tried, answer)])
        if not move.busy:
            note_answers(self._stack, self._name, [(tried, answer)])
        return move

    def _may_go_on(self, error: Exception | None) -> bool:
        # A missing right does not pass by itself, so no receipt would ever be written.
        refused = isinstance(error, ClientError) and "AccessDenied" in error_code(error)
        return self._fail_open and not refused and self.owed < _MOST_OWED

    def _note_skip(self, finished: Delivery) -> None:
        now = self._stack.now()
        _log.info(f"skipped: already {finished.state}", extra=about(finished))
        try:
            self._ledger.advance([finished], lambda _, d: None if d.is_open else transitions.skipped(d, now))
        except _STORE_ERRORS:
            _log.warning("the skip was not noted", extra=about(finished))


def about(delivery: Delivery) -> dict[str, str]:
    """What a line of the log says about a delivery."""
    return {"correlation_id": delivery.correlation_id, "delivery": str(delivery.key)}
