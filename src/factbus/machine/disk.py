"""Files and small databases that survive a crash. They hold event text, so new ones are private."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from factbus.errors import FactbusError
from factbus.producing.spool import open_private

FORMAT = 1
_BUSY_SECONDS = 30


def replace_file(path: Path, content: bytes, draft: Path | None = None) -> None:
    """A reader sees the old content or the new, and so does anyone after a power cut."""
    draft = draft or path.with_name(f".factbus-{secrets.token_hex(8)}")
    draft.unlink(missing_ok=True)
    try:
        with open_private(draft) as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def database(path: Path, tables: str) -> Iterator[sqlite3.Connection]:
    """Each statement commits by itself. `tables` must be harmless to run twice."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
            [found] = connection.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise FactbusError(f"{path} is in format {found}, and this factbus reads {FORMAT}: upgrade")
            if not found:
                connection.executescript(f"{tables}; PRAGMA user_version = {FORMAT}")
            yield connection
    except sqlite3.DatabaseError as error:
        raise FactbusError(f"cannot use {path}: {error}") from error
