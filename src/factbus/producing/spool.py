"""Events that wait on disk for the background sender: a folder a destination, and a file an event.

An entry is written in `tmp` and renamed into `waiting`, so writers need no lock, and a reader never
sees half of one. Hooks import this module, so it needs no library.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from factbus.errors import FactbusError
from factbus.producing.destination import Destination

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import BinaryIO

FORMAT = 1
READABLE_FORMATS = range(1, FORMAT + 1)
DESTINATION_FILE = "destination.json"


class SpoolError(FactbusError):
    """The spool cannot be written, so the event is not kept."""


def spool_root() -> Path:
    if chosen := os.environ.get("FACTBUS_SPOOL"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "factbus/spool").absolute()


def try_lock(descriptor: int) -> bool:
    """The kernel releases the lock when its holder dies, however it dies."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def open_private(path: Path) -> BinaryIO:
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))


class Spool:
    def __init__(self, destination: Destination, folder: Path | None = None) -> None:
        self.destination = destination
        self._settings = json.dumps({"v": FORMAT, "settings": destination.settings}, sort_keys=True).encode()
        self.folder = folder or spool_root() / hashlib.sha256(self._settings).hexdigest()[:16]
        self.tmp = self.folder / "tmp"
        self.waiting = self.folder / "waiting"
        self.aside = self.folder / "aside"
        self.sender_lock = self.folder / "sender.lock"
        self.producers_lock = self.folder / "producers.lock"
        self.last_error = self.folder / "last-error"

    def append(self, details: Iterable[bytes]) -> None:
        """Keeps each event, given as JSON with its id already set, and sees that a sender is running."""
        try:
            self.create()
            for detail in details:
                name = f"{time.time_ns()}-{os.urandom(6).hex()}.json"
                self.write(self.waiting / name, b'{"v":%d,"event":%b}' % (FORMAT, detail))
            self.wake_sender()
        except OSError as error:
            raise SpoolError(
                f"cannot write the spool in {self.folder}: {error.strerror}; "
                "mend that, or set FACTBUS_SPOOL to another folder"
            ) from error

    def create(self) -> None:
        if (self.folder / DESTINATION_FILE).exists():
            return
        if stage := self.destination.settings.get("FACTBUS_STAGE"):
            from factbus.domain.names import Names  # only a destination's first event pays for this

            Names(stage)
        for folder in (self.folder.parent, self.folder, self.tmp, self.waiting, self.aside):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.write(self.folder / DESTINATION_FILE, self._settings)

    def write(self, path: Path, content: bytes) -> None:
        """All of `content` appears at `path`, or none of it."""
        draft = self.tmp / os.urandom(12).hex()
        try:
            with open_private(draft) as file:
                file.write(content)
            draft.rename(path)
        except OSError:
            draft.unlink(missing_ok=True)
            raise

    def entries(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.waiting.glob("*.json"), key=lambda path: path.name)

    def hold(self) -> BinaryIO:
        """While this file is open an idle sender stays, so that no later append pays for starting one."""
        file = open_private(self.producers_lock)
        fcntl.flock(file, fcntl.LOCK_SH)
        return file

    def wake_sender(self) -> None:
        with open_private(self.sender_lock) as lock:
            if not try_lock(lock.fileno()):
                return
            # The sender inherits the lock as its stdout, so no second one starts while it loads.
            # The shell exits at once, which leaves the producer no child to wait for.
            sender = [sys.executable, "-P", "-m", "factbus.producing.sender", str(self.folder)]
            shell = os.posix_spawn(
                "/bin/sh",
                ["sh", "-c", '"$@" &', "sh", *sender],
                self.destination.environment,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, lock.fileno(), 1),
                    *((os.POSIX_SPAWN_CLOSE, descriptor) for descriptor in _inheritable()),
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_OPEN, 2, self.last_error, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
                ],
                setsid=True,
            )
        with suppress(ChildProcessError):  # where SIGCHLD is ignored, the kernel has reaped it
            os.waitpid(shell, 0)


def _inheritable() -> list[int]:
    """What the producer's own parent left open. It may wait for such a pipe to close."""
    found = []
    for descriptor in range(3, 256):
        with suppress(OSError):
            if os.get_inheritable(descriptor):
                found.append(descriptor)
    return found
