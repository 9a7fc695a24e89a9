"""The worker of one machine: serves its consumers until it is told to stop."""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial

from factbus.aws.presence import EVERY_SECONDS, Presence
from factbus.aws.stack import Stack
from factbus.errors import FactbusError
from factbus.n8n.self_triggered import poll_self_triggered
from factbus.worker.desk import LEASE_SECONDS, Desk
from factbus.worker.duty import Duty
from factbus.worker.polling import Poller

_CATCH_UP_SECONDS = 2
_MINUTE = 60
_LONGEST_STUCK = 5 * _MINUTE
_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, stack: Stack, duties: Sequence[Duty], lease_seconds: float = LEASE_SECONDS) -> None:
        self._stack = stack
        self._stopping = threading.Event()
        self._pollers = [Poller(stack, Desk(stack, duty, lease_seconds), self._stopping) for duty in duties]
        self._stuck_since: dict[str, float] = {}
        self._given_up: str | None = None

    def run(self, *, watch_n8n: bool = False) -> None:
        """Returns after `stop`, once the work in hand is finished."""
        for poller in self._pollers:
            poller.find_queues()  # a missing queue or right is told at once, before any work starts
        for poller in self._pollers:
            poller.start()
            self.repeat(EVERY_SECONDS, partial(self._check_in, poller))
            self.repeat(_CATCH_UP_SECONDS, partial(self._tend, poller))
        if watch_n8n:
            self.repeat(_MINUTE, self._poll_n8n)
        names = ", ".join(poller.desk.duty.name for poller in self._pollers)
        _log.info(f"serving {names or 'no queue'} on {self._stack.names.bus}")
        self._stopping.wait()
        _log.info("stopping, once the work in hand is finished")
        for poller in self._pollers:
            poller.join()
            poller.desk.receipts.catch_up()
            if owed := poller.desk.receipts.owed:
                _log.error(
                    f"{poller.desk.duty.name}: {owed} receipts were not written; that work will repeat"
                )
        if self._given_up:
            raise FactbusError(
                f"{self._given_up}'s calls timed out and never returned, and only a restart can free their "
                "threads: give its own network calls a timeout, or raise its timeout_seconds"
            )

    def stop(self) -> None:
        self._stopping.set()

    def repeat(self, seconds: float, job: Callable[[], object]) -> None:
        """Runs `job` now and then again, in a thread of its own, until the worker stops."""

        def loop() -> None:
            while not self._stopping.is_set():
                try:
                    job()
                except Exception as error:
                    _log.warning(f"upkeep failed, and will be tried again: {error}")
                self._stopping.wait(seconds)

        threading.Thread(target=loop, daemon=True).start()

    def _check_in(self, poller: Poller) -> None:
        if poller.ready:
            Presence(self._stack.state_table).announce(poller.desk.duty.name, self._stack.now())
        poller.find_queues()
        poller.start()

    def _tend(self, poller: Poller) -> None:
        name, now = poller.desk.duty.name, self._stack.now()
        if not poller.stuck:
            self._stuck_since.pop(name, None)
        elif now - self._stuck_since.setdefault(name, now) >= _LONGEST_STUCK:
            self._given_up = name
            self.stop()
        poller.desk.receipts.catch_up()

    def _poll_n8n(self) -> None:
        config = self._stack.live_config.get().config
        poll_self_triggered(self._stack, self._stack.now() + _MINUTE, config=config, on_worker=True)
