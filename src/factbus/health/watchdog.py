"""Watches the heartbeat from outside AWS, and keeps an alert file for as long as it is missing."""

import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.manifest import stage_from_environment
from factbus.aws.schema import FORMAT
from factbus.aws.stack import Stack
from factbus.domain import jsontext
from factbus.domain.event import timestamp_of
from factbus.domain.names import Names
from factbus.domain.vitals import span_text
from factbus.errors import FactbusError
from factbus.health.pulse import SILENT_SECONDS, read_pulse

EVERY_SECONDS = 10
_log = logging.getLogger(__name__)


class Alarm(NamedTuple):
    problem: Literal["heartbeat_missing", "aws_unreachable"]
    message: str
    last_heartbeat_at: str | None = None


class _Written(msgspec.Struct):
    since: str


def monitoring_folder() -> Path:
    return Path(os.environ.get("FACTBUS_MONITORING") or "~/.claude/monitoring").expanduser()


class Watchdog:
    """`with Watchdog(lambda: stack, stage).running():` watches in a thread.

    It takes a way to connect and not a stack, as AWS may be out of reach from the start.
    """

    def __init__(
        self,
        connect: Callable[[], Stack],
        stage: str | None = None,
        folder: Path | None = None,
        *,
        silent_after: float = SILENT_SECONDS,
        on_change: Callable[[Alarm | None], None] = lambda _: None,
    ) -> None:
        self._connect = connect
        self._names = Names(stage or stage_from_environment())
        self._silent_after = silent_after
        self.on_change = on_change
        self._stack: Stack | None = None
        self.path = (folder or monitoring_folder()) / f"{self._names.bus}.alert.json"
        self.alarm: Alarm | None = None
        """What the last check found."""

    def prepare(self) -> None:
        """Raises now, and not in the outage, if the folder cannot take a file."""
        try:
            self._scratch().cleanup()
        except OSError as error:
            raise FactbusError(
                f"cannot write to {self.path.parent}: {error.strerror}; "
                "choose another folder with --folder or FACTBUS_MONITORING"
            ) from None

    def check(self) -> Alarm | None:
        """Looks once, and writes or removes the file."""
        before, self.alarm = self.alarm, self._look()
        if self.alarm:
            self._write(self.alarm)
        else:
            self.path.unlink(missing_ok=True)
        if (before and before.problem) != (self.alarm and self.alarm.problem):
            self.on_change(self.alarm)
        return self.alarm

    def run(self, stop: threading.Event, every: float = EVERY_SECONDS) -> None:
        while not stop.is_set():
            try:
                self.check()
            except Exception:  # a watchdog that died would be the very silence that it is there to end
                _log.exception("the watchdog's check failed, and will be repeated")
            stop.wait(every)

    @contextmanager
    def running(self, every: float = EVERY_SECONDS) -> Iterator[None]:
        self.prepare()
        stop = threading.Event()
        thread = threading.Thread(target=self.run, args=(stop, every), name="watchdog", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(1)

    def _look(self) -> Alarm | None:
        try:
            self._stack = self._stack or self._connect()
            pulse = read_pulse(self._stack, self._silent_after)
        except (BotoCoreError, ClientError, FactbusError) as error:
            self._stack = None  # it may come back with other tables, or with new credentials
            return Alarm("aws_unreachable", f"{self._names.bus} cannot be read: {error}")
        if pulse.ok:
            return None
        message = f"no heartbeat has crossed {self._names.bus} for {span_text(pulse.silent_seconds)}"
        return Alarm("heartbeat_missing", f"{message}: run `factbus doctor`", pulse.last_at)

    def _write(self, alarm: Alarm) -> None:
        now = timestamp_of(time.time())
        times = {"since": self._written_since() or now, "checked_at": now}
        text = jsontext.dumps({"v": FORMAT, "stage": self._names.stage, **alarm._asdict(), **times})
        with self._scratch() as scratch:  # whatever watches the folder never sees half a file
            draft = Path(scratch, "draft")
            draft.write_bytes(msgspec.json.format(text) + b"\n")
            draft.replace(self.path)

    def _written_since(self) -> str | None:
        """From the file, so that it holds over a restart, and between watchdogs."""
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=_Written).since
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def _scratch(self) -> "tempfile.TemporaryDirectory[str]":
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".")
