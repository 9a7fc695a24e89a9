"""Which deliveries a state file has taken. They are kept beside it, so that the file itself stays small."""

import hashlib
import sqlite3

from factbus.domain.delivery import Delivery

TABLES = """
CREATE TABLE IF NOT EXISTS applied (mark TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_time ON applied (at);
CREATE TABLE IF NOT EXISTS forgotten (id INTEGER PRIMARY KEY, until REAL NOT NULL)
"""
_FORGET = "INSERT INTO forgotten VALUES (1, :at) ON CONFLICT (id) DO UPDATE SET until = max(until, :at)"


def mark_of(delivery: Delivery) -> str:
    """The same for every attempt and replay. An id used again after its fact has expired gets another."""
    return hashlib.sha256(f"{delivery.key} {delivery.accepted_at:.3f}".encode()).hexdigest()[:24]


class Applied:
    """A mark's time is when the bus took its event, so no clock of this machine has to agree with it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def add(self, mark: str, accepted_at: float) -> None:
        self._run("INSERT OR IGNORE INTO applied VALUES (?, ?)", (mark, accepted_at))

    def has(self, mark: str) -> bool:
        return self._run("SELECT 1 FROM applied WHERE mark = ?", (mark,)).fetchone() is not None

    def may_have_forgotten(self, accepted_at: float) -> bool:
        return self._run("SELECT 1 FROM forgotten WHERE until >= ?", (accepted_at,)).fetchone() is not None

    def forget(self, before: float) -> None:
        [newest] = self._run("SELECT max(at) FROM applied WHERE at < ?", (before,)).fetchone()
        if newest is not None:
            self._run(_FORGET, {"at": newest})
            self._run("DELETE FROM applied WHERE at <= ?", (newest,))
