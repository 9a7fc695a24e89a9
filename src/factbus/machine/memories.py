"""Keyed records in a local SQLite file: the `remember` action stores them, and `factbus memory` reads."""

from pathlib import Path
from typing import Any

from factbus.domain import jsontext
from factbus.domain.answer import Answer
from factbus.domain.conductor_state import age_of
from factbus.domain.config.action import MemoryAction
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event
from factbus.domain.templates import ABSENT, UnfitEventError, fields_of, filled, filled_text
from factbus.machine.disk import database

_TABLES = """
CREATE TABLE IF NOT EXISTS memories (
    key TEXT PRIMARY KEY, record TEXT NOT NULL,
    occurred REAL NOT NULL, accepted REAL NOT NULL, tie TEXT NOT NULL
)"""
_STORE = """
INSERT INTO memories VALUES (:key, :record, :occurred, :accepted, :tie)
ON CONFLICT (key) DO UPDATE SET record = :record, occurred = :occurred, accepted = :accepted, tie = :tie
WHERE (:occurred, :accepted, :tie) >= (occurred, accepted, tie)"""


class Memories:
    def __init__(self, path: Path) -> None:
        self.path = path

    def remember(self, action: MemoryAction, delivery: Delivery, event: Event) -> Answer:
        """The newest event wins, in whatever order they come."""
        fields = fields_of(event, str(delivery.key))
        key, value = filled_text(action.key, fields), filled(action.value, fields)
        if not key:
            raise UnfitEventError("key: the event leaves it empty")
        if value is ABSENT:
            return Answer(kind="completed", detail="it has nothing to remember")
        record = {
            "key": key,
            "value": value,
            "timestamp": event.timestamp,
            "event": event.name,
            "event_id": event.id,
            "correlation_id": event.correlation_id,
        }
        occurred, accepted, tie = age_of(event, delivery.accepted_at, str(delivery.key))
        row = {"key": key, "record": jsontext.dumps(record).decode()}
        with database(self.path, _TABLES) as db:
            stored = db.execute(
                _STORE, row | {"occurred": occurred, "accepted": accepted, "tie": tie}
            ).rowcount
        return Answer(kind="completed", detail="" if stored else "a newer event holds its key")

    def get(self, key: str) -> dict[str, Any] | None:
        return next(iter(self._records("key = :key", key)), None)

    def starting_with(self, prefix: str) -> list[dict[str, Any]]:
        return self._records("substr(key, 1, length(:key)) = :key", prefix)

    def forget(self, key: str) -> bool:
        with database(self.path, _TABLES) as db:
            return db.execute("DELETE FROM memories WHERE key = ?", (key,)).rowcount > 0

    def _records(self, condition: str, key: str) -> list[dict[str, Any]]:
        if not self.path.exists():
            return []
        with database(self.path, _TABLES) as db:
            rows = db.execute(f"SELECT record FROM memories WHERE {condition} ORDER BY key", {"key": key})
            return [jsontext.loads(record) for (record,) in rows]
