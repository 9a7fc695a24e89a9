"""Sends what waits in a spool. An entry is deleted only once the bus has it."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from factbus.aws.bus import BATCH_ENTRIES
from factbus.domain import jsontext
from factbus.domain.event import Event, InvalidEventError
from factbus.errors import FactbusError
from factbus.producing.dispatch import Dispatcher
from factbus.producing.outcome import PublishError, Unsent
from factbus.producing.payload import encode
from factbus.producing.spool import FORMAT, READABLE_FORMATS, Spool

LONGEST_WAIT_SECONDS = 300


def read_entry(path: Path) -> Event:
    entry = jsontext.loads(path.read_bytes())
    if not isinstance(entry, dict) or entry.get("v") not in READABLE_FORMATS:
        raise InvalidEventError(f"not a spool entry of format {FORMAT}; a newer factbus may have written it")
    event = Event.parse(entry.get("event"))
    encode(event.payload)
    return event


class Drain:
    def __init__(self, spool: Spool, dispatcher: Dispatcher, clock: Callable[[], float] = time.monotonic):
        self._spool = spool
        self._dispatcher = dispatcher
        self._clock = clock
        self._put_off: dict[Path, tuple[float, float]] = {}  # until when, and for how long

    def send_due(self) -> int:
        """Returns how many were sent. Raises if the bus is down, as then no entry is to blame."""
        entries, now, sent = self._spool.entries(), self._clock(), 0
        self._put_off = {path: self._put_off[path] for path in entries if path in self._put_off}
        due = [path for path in entries if self._put_off.get(path, (now, 0))[0] <= now]
        for start in range(0, len(due), BATCH_ENTRIES):
            self._dispatcher.bus.confirm()
            for batch in self._by_source(due[start : start + BATCH_ENTRIES]):
                sent += self._send(batch)
        return sent

    def _by_source(self, paths: list[Path]) -> list[dict[Path, Event]]:
        """IAM refuses a whole request over one source that it does not allow."""
        batches: defaultdict[str, dict[Path, Event]] = defaultdict(dict)
        for path in paths:
            try:
                event = read_entry(path)
            except FileNotFoundError:
                continue  # `factbus spool` has moved it
            except (FactbusError, OSError) as error:
                self._set_aside(path, str(error))
            else:
                batches[event.source][path] = event
        return list(batches.values())

    def _send(self, batch: dict[Path, Event]) -> int:
        unsent: dict[int, Unsent] = {}
        try:
            self._dispatcher.dispatch(list(batch.values()))
        except PublishError as error:
            unsent = {id(failure.event): failure for failure in error.unsent}
        sent = len(batch) - len(unsent)
        for path, event in batch.items():
            if (failure := unsent.get(id(event))) is None:
                path.unlink(missing_ok=True)
            elif not failure.permanent:
                wait = min(self._put_off.get(path, (0, 0.5))[1] * 2, LONGEST_WAIT_SECONDS)
                self._put_off[path] = self._clock() + wait, wait
                self._spool.write(self._spool.last_error, f"{event.name}: {failure.reason}".encode())
            elif len(batch) > 1:
                sent += self._send({path: event})  # alone, it shows whether it or a neighbour was at fault
            else:
                self._set_aside(path, failure.reason)
        return sent

    def _set_aside(self, path: Path, reason: str) -> None:
        self._spool.write(self._spool.aside / f"{path.stem}.reason", reason.encode())
        path.rename(self._spool.aside / path.name)
