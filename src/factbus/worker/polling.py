"""Reads one consumer's queues, and takes no more than it has room to start at once."""

import logging
import threading

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.stack import Stack
from factbus.domain.layout import BATCH_SIZE
from factbus.domain.pulling import possible_queues
from factbus.errors import FactbusError
from factbus.worker.desk import Chain, Desk

_POLL_SECONDS = 5  # a stop waits for the open poll, since SQS would still hand it a message
_LONGEST_PAUSE = 15
_log = logging.getLogger(__name__)


class Poller:
    def __init__(self, stack: Stack, desk: Desk, stopping: threading.Event) -> None:
        self.desk = desk
        self._stack = stack
        self._stopping = stopping
        self._readers: dict[str, threading.Thread] = {}
        self._busy: dict[str, int] = {}
        """Chains in hand, by queue."""
        self._failing: set[str] = set()
        self._changed = threading.Condition()

    @property
    def ready(self) -> bool:
        return bool(self._readers) and not self._failing and not self.stuck

    @property
    def stuck(self) -> bool:
        """Calls that timed out have taken all its room."""
        return bool(self.desk.overrunning) and len(self.desk.overrunning) >= self._cap()

    def find_queues(self) -> None:
        """Call it again now and then: a deploy may add the queue for high priority."""
        for queue in map(self._stack.names.resource, possible_queues(self.desk.duty.name)):
            if queue not in self._busy and self._stack.queues.depth(queue) is not None:
                with self._changed:
                    self._busy[queue] = 0
        if not self._busy:
            raise FactbusError(
                f"{self._stack.names.bus} has no worker's queue for {self.desk.duty.name}: "
                "deploy this config first, with `cdk deploy` or `factbus dev`"
            )

    def start(self) -> None:
        for queue in self._busy.keys() - self._readers.keys():
            self._readers[queue] = threading.Thread(target=self._read, args=(queue,), daemon=True)
            self._readers[queue].start()

    def join(self) -> None:
        """Once stopping is set: returns when the work in hand is done."""
        for reader in self._readers.values():
            reader.join()
        with self._changed:
            self._changed.wait_for(lambda: not any(self._busy.values()))

    def _read(self, queue: str) -> None:
        pause = 0.5
        while not self._stopping.is_set():
            try:
                self._take(queue)
            except Exception as error:
                known = isinstance(error, BotoCoreError | ClientError | FactbusError)
                _log.error(f"cannot read {queue}, and will try again: {error}", exc_info=not known)
                self._failing.add(queue)
                self._stopping.wait(pause := min(2 * pause, _LONGEST_PAUSE))
            else:
                self._failing.discard(queue)
                pause = 0.5

    def _take(self, queue: str) -> None:
        cap = self._cap()
        with self._changed:
            if (room := self._room(queue, cap)) <= 0:
                self._changed.wait(0.5)
                return
        messages = self._stack.queues.receive(
            queue, hide_for=self.desk.lease_seconds, wait=_POLL_SECONDS, most=min(room, BATCH_SIZE)
        )
        for chain in self.desk.sort(messages)[0]:
            with self._changed:
                self._busy[queue] += 1
            threading.Thread(target=self._work, args=(queue, chain), daemon=True).start()

    def _work(self, queue: str, chain: Chain) -> None:
        def may_start() -> bool:
            # A call may have overrun since this chain was given its place.
            cap = self._cap()
            with self._changed:
                in_flight = sum(self._busy.values()) + len(self.desk.overrunning)
            return not self._stopping.is_set() and in_flight <= cap

        try:
            self.desk.work_off(chain, may_start)
        finally:
            with self._changed:
                self._busy[queue] -= 1
                self._changed.notify_all()

    def _room(self, queue: str, cap: int) -> int:
        """Each queue has an equal share, so a backlog never keeps high priority waiting."""
        share, rest = divmod(cap - len(self.desk.overrunning), len(self._busy))
        return share + (list(self._busy).index(queue) < rest) - self._busy[queue]

    def _cap(self) -> int:
        return self.desk.duty.current()[0].max_in_flight
