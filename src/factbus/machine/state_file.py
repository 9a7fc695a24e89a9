"""A conductor's state file: its lock, and reading and writing it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from factbus.domain import jsontext
from factbus.domain.conductor_state import State, StateError
from factbus.domain.config.conductor import OWN_KEY
from factbus.errors import FactbusError
from factbus.machine.disk import FORMAT, replace_file
from factbus.producing.spool import try_lock

Last = tuple[str, float]
"""The mark and time of the delivery that the file took last."""
_POLL_SECONDS = 0.002


class LockedError(FactbusError):
    """Someone else kept the lock."""


class _Own(msgspec.Struct):
    v: int = FORMAT
    last: Last | None = None
    ages: dict[str, tuple[float, float, str]] = {}


class StateFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.Lock()

    def beside(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")

    @contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        """Plain flock on a file that is never removed, so that any language can take the same lock."""
        deadline, lock_file = time.monotonic() + seconds, self.beside("lock")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._turn, lock_file.open("ab") as lock:
            while not try_lock(lock.fileno()):
                if time.monotonic() > deadline:
                    raise LockedError(f"another process has held {lock_file} for over {seconds:g} s")
                time.sleep(_POLL_SECONDS)
            yield

    def read(self) -> tuple[State, Last | None]:
        try:
            values: Any = jsontext.loads(self.path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            values = {}
        except UnicodeDecodeError:
            raise StateError("it is not UTF-8 text") from None
        except jsontext.JsonError as error:
            raise StateError(f"it is {error}") from None
        if not isinstance(values, dict):
            raise StateError("it must hold a JSON object")
        try:
            own = msgspec.convert(values.pop(OWN_KEY, {}), _Own)
        except msgspec.ValidationError:
            raise StateError(f"its {OWN_KEY} key is not as factbus wrote it; remove that key") from None
        if own.v > FORMAT:
            raise StateError(f"it is in format {own.v}, and this factbus reads {FORMAT}; upgrade factbus")
        return State(values, {pointer: list(age) for pointer, age in own.ages.items()}), own.last

    def write(self, state: State, last: Last) -> None:
        own = {"v": FORMAT, "last": last, "ages": state.ages}
        text = msgspec.json.format(jsontext.dumps({**state.values, OWN_KEY: own}), indent=2)
        target = self.path.resolve()  # a symbolic link stays one
        # Under the lock one draft's name is enough, so crashes leave no pile of them.
        replace_file(target, text + b"\n", target.with_name(f".{target.name}.draft"))
