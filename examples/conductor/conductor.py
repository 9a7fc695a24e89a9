"""A conductor's own side: it emits what it does, and writes its own keys of the state file under the lock."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from factbus import Publisher

STATE_FILE = Path(__file__).with_name("conductor-state.json")


@contextmanager
def state(path: Path = STATE_FILE) -> Iterator[dict[str, Any]]:
    with Path(f"{path}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        values = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        yield values
        draft = Path(f"{path}.new")
        draft.write_text(json.dumps(values, indent=2), encoding="utf-8")
        draft.replace(path)


if __name__ == "__main__":
    bus = Publisher("conductor")
    with state() as values:
        values["phase"] = "building"
    correlation_id = bus.emit("agent.dispatch", {"agent": "builder"}).event.correlation_id
    bus.emit("agent.complete", {"agent": "builder", "cost_usd": 0.1}, correlation_id=correlation_id)
    bus.emit("governance.gate_pass", {"gate": "plan"}, correlation_id=correlation_id)
    print(correlation_id)
