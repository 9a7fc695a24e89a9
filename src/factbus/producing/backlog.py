"""What `factbus spool` shows and does, over the spools of every destination."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from factbus.errors import FactbusError
from factbus.producing.destination import Destination
from factbus.producing.spool import DESTINATION_FILE, READABLE_FORMATS, Spool, spool_root


@dataclass(frozen=True)
class SetAside:
    file: str
    reason: str


@dataclass(frozen=True)
class Backlog:
    spool: str
    destination: dict[str, str]
    waiting: int
    sender_pid: int | None
    last_error: str | None
    set_aside: list[SetAside]


def all_spools() -> list[Spool]:
    return [_opened(path) for path in sorted(spool_root().glob(f"*/{DESTINATION_FILE}"))]


def find_spool(name: str) -> Spool:
    for spool in all_spools():
        if spool.folder.name == name:
            return spool
    raise FactbusError(f"no spool {name!r} in {spool_root()}: `factbus spool` lists them")


def backlog_of(spool: Spool) -> Backlog:
    waiting = len(spool.entries())
    return Backlog(
        spool=spool.folder.name,
        destination=spool.destination.settings,
        waiting=waiting,
        sender_pid=_sender_pid(spool),
        last_error=(_text(spool.last_error) or None) if waiting else None,
        set_aside=[SetAside(str(path), _text(path.with_suffix(".reason"))) for path in _set_aside(spool)],
    )


def retry_set_aside(spool: Spool) -> int:
    entries = _set_aside(spool)
    for path in entries:
        path.with_suffix(".reason").unlink(missing_ok=True)
        path.rename(spool.waiting / path.name)
    return len(entries)


def move_waiting(origin: Spool, target: Spool) -> int:
    target.create()
    moved = 0
    for path in origin.entries():
        try:
            path.rename(target.waiting / path.name)
        except FileNotFoundError:
            continue  # its sender got there first
        moved += 1
    target.wake_sender()
    return moved


def _opened(path: Path) -> Spool:
    try:
        stored = json.loads(path.read_bytes())
    except ValueError:
        stored = None
    if not isinstance(stored, dict) or stored.get("v") not in READABLE_FORMATS:
        raise FactbusError(
            f"{path} is damaged, or from a newer factbus: delete it; the next event restores it"
        )
    return Spool(Destination.restore(stored["settings"]), path.parent)


def _set_aside(spool: Spool) -> list[Path]:
    return sorted(spool.aside.glob("*.json"))


def _sender_pid(spool: Spool) -> int | None:
    # Probing the lock instead could make a producer believe that a sender is running.
    try:
        pid = int(_text(spool.sender_lock))
        os.kill(pid, 0)
    except (ValueError, OSError):
        return None
    return pid


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except FileNotFoundError:
        return ""
