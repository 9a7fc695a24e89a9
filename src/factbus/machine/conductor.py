"""Applies each delivery to a conductor's state file, once.

The file names the delivery that it took last, so that note and the change are one atomic write.
The note is then copied to the list beside the file: at once, or after a crash by whoever comes next.
"""

import time
from collections.abc import Sequence

from factbus.domain.answer import Answer
from factbus.domain.conductor_state import StateError, age_of, matching
from factbus.domain.config.conductor import Operation
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event
from factbus.domain.templates import fields_of
from factbus.machine.applied import TABLES, Applied, mark_of
from factbus.machine.disk import database
from factbus.machine.state_file import LockedError, StateFile

_TOO_OLD = "it is older than the state file's memory, and may have been applied; if not, emit the event anew"


class ConductorTask:
    def __init__(
        self, file: StateFile, operations: Sequence[Operation], lock_seconds: float, memory_seconds: float
    ) -> None:
        self._file, self._operations = file, operations
        self._lock_seconds, self._memory_seconds = lock_seconds, memory_seconds

    def __call__(self, delivery: Delivery, event: Event) -> Answer:
        operations = matching(self._operations, event)
        if not operations:
            return Answer(kind="completed", detail="no operation matches it")
        try:
            with self._file.locked(self._lock_seconds), database(self._file.beside("applied"), TABLES) as db:
                return self._apply(Applied(db), operations, delivery, event)
        except LockedError as error:
            return Answer(kind="unreachable", detail=str(error))
        except StateError as error:
            return Answer(kind="failed", detail=f"{self._file.path} is left untouched: {error}")

    def _apply(
        self, applied: Applied, operations: Sequence[Operation], delivery: Delivery, event: Event
    ) -> Answer:
        state, last = self._file.read()
        if last:
            applied.add(*last)
        mark, key = mark_of(delivery), str(delivery.key)
        if applied.has(mark):
            return Answer(kind="completed", detail="it had already been applied")
        tried_before = delivery.round > 0 or delivery.leases > 1
        if tried_before and applied.may_have_forgotten(delivery.accepted_at):
            return Answer(kind="refused", detail=_TOO_OLD)
        fields, age = fields_of(event, key), age_of(event, delivery.accepted_at, key)
        for operation in operations:
            state.apply(operation, fields, age)
        horizon = time.time() - self._memory_seconds
        state.forget_removed(horizon)
        applied.forget(horizon)
        self._file.write(state, (mark, delivery.accepted_at))
        applied.add(mark, delivery.accepted_at)
        return Answer(kind="completed")
