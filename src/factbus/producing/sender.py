"""The background process that empties one spool. `Spool.wake_sender` starts it, holding the lock."""

import fcntl
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from factbus.aws.clients import Clients
from factbus.aws.manifest import find_manifest
from factbus.producing.destination import Destination
from factbus.producing.dispatch import Dispatcher
from factbus.producing.drain import Drain
from factbus.producing.spool import Spool, open_private, try_lock

_LOCK = 1  # stdout
_POLL_SECONDS = 0.05
_IDLE_SECONDS = 3
_LONGEST_BACKOFF_SECONDS = 8
_GIVE_UP_SECONDS = 24 * 3600
_DRAFT_SECONDS = 3600


class Sender:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._drain: Drain | None = None
        self._backoff = 0.0
        self._synced: set[Path] = set()
        self._busy_at = self._progress_at = time.monotonic()

    def run(self) -> None:
        """Until the spool is idle, is deleted, or has been stuck for a day. The next append starts anew."""
        while self._has_lock() and time.monotonic() - self._progress_at < _GIVE_UP_SECONDS:
            if self._spool.entries():
                self._send()
                self._busy_at = time.monotonic()
                continue
            self._progress_at = time.monotonic()
            self._spool.last_error.unlink(missing_ok=True)
            if time.monotonic() - self._busy_at > _IDLE_SECONDS and self._may_leave():
                return
            time.sleep(_POLL_SECONDS)

    def _send(self) -> None:
        try:
            self._drain = self._drain or self._connect()
            if self._drain.send_due():
                self._backoff, self._progress_at = 0, time.monotonic()
                return
            pause = 0.25  # all that waits has been put off
        except Exception as error:  # whatever it was, the entries stay, and `factbus spool` shows it
            self._drain = None  # a new session reads the credentials again
            pause = self._backoff = min(max(self._backoff * 2, 0.25), _LONGEST_BACKOFF_SECONDS)
            with suppress(OSError):
                self._spool.write(self._spool.last_error, str(error).encode())
        with suppress(OSError):
            self._sync()
        time.sleep(pause)

    def _connect(self) -> Drain:
        self._spool.destination.load_env_file()
        clients = Clients()
        dispatcher = Dispatcher(None, clients)
        dispatcher.bus.confirm()
        find_manifest(clients)  # a deploy makes the bus before its rules, and until then it drops events
        return Drain(self._spool, dispatcher)

    def _sync(self) -> None:
        """Makes what still waits survive a power cut. Producers leave this out, as it would block them."""
        entries = set(self._spool.entries())
        fresh, self._synced = entries - self._synced, entries
        for path in (*fresh, self._spool.waiting) if fresh else ():
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _has_lock(self) -> bool:
        return os.fstat(_LOCK).st_nlink > 0

    def _may_leave(self) -> bool:
        with open_private(self._spool.producers_lock) as producers:
            if not try_lock(producers.fileno()):
                return False
        os.ftruncate(_LOCK, 0)
        fcntl.flock(_LOCK, fcntl.LOCK_UN)
        # A producer that appended just now saw the lock held, and started no sender.
        if self._spool.entries() and try_lock(_LOCK):
            _announce()
            return False
        return True


def _announce() -> None:
    os.ftruncate(_LOCK, 0)
    os.write(_LOCK, str(os.getpid()).encode())


def main(folder: Path) -> None:
    os.chdir("/")
    _announce()
    spool = Spool(Destination.current(), folder)
    for draft in spool.tmp.iterdir():  # left by a producer that died before its call returned
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                draft.unlink()
    Sender(spool).run()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
