"""Writes this release's stored state: `python -m tests.upgrade.write_state`.

Run it for each release, and never again for one that is out. An event's id says where it is left.
"""

import json
import os
import tempfile
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from factbus import Publisher
from factbus.domain import jsontext, limits
from factbus.operations.consumers import pause
from factbus.producing.destination import Destination
from factbus.producing.spool import Spool
from tests.conftest import SAFE_ENV
from tests.support.deployed import event
from tests.support.in_process import MANIFEST, in_process
from tests.support.receiver import Receiver
from tests.upgrade.stored_state import STATES, save

LARGE = {"filler": "x" * limits.INLINE_PAYLOAD_BYTES}
CONSUMERS = {
    **{
        name: {"type": "webhook", "url": f"${{RECEIVER_URL}}/{name}"} for name in ("alpha", "beta", "failing")
    },
    "scout": {"type": "agent", "registry": "crew"},
}
ROUTES = """
- {name: single, match: {events: [test.single, test.graded]}, to: [alpha], scrub: [secret]}
- {name: held, match: {events: [test.capped]}, to: [beta]}
- {name: doomed, match: {events: [test.doomed]}, to: [failing], retry: {attempts: 1}, scrub: [secret]}
- {name: pulled, match: {events: [test.slow]}, to: [scout]}
"""


def leave_settled(bus):
    done = event("test.single", {"n": 1}, id="done")
    bus.receiver.answer("/failing", 500)
    pause(bus.stack, "beta")
    bus.put(done)
    Publisher("tests", clients=bus.clients).emit("test.capped", LARGE, id="paused")
    bus.run(3)
    bus.put(
        done,
        done | {"payload": {"n": 2}},
        event("test.doomed", {"n": 3, "secret": "s"}, id="dead", causation_id="done")
        | {"correlation_id": done["correlation_id"]},
        event("test.graded", {"severity": "high"}, id="rejected"),
        event("incident.observed", {"incident": "checkout", "severity": 2}, id="observed"),
    )
    bus.run(3)


def leave_queued(bus):
    bus.put(event("test.doomed", id="dying"))
    bus.ingest()
    bus.relay()
    Publisher("tests", clients=bus.clients).emit("test.single", LARGE | {"secret": "s"}, id="rung-large")
    bus.put(
        event("test.single", {"n": 4, "secret": "s"}, id="rung"),
        event("test.single", {"n": 8}, id="rung-in-the-same-message"),
        event("test.slow", {"n": 5}, id="pulled"),
    )
    bus.ingest()
    bus.put(event("test.single", {"n": 6}, id="arriving"))


def leave_spooled(spool_root):
    spooled = Publisher("tests").event("test.single", {"n": 7}, id="spooled")
    with patch.object(Spool, "wake_sender"), patch.dict(os.environ, FACTBUS_SPOOL=str(spool_root)):
        Spool(Destination({"FACTBUS_STAGE": "dev"})).append([jsontext.dumps(spooled.detail())])


def write_state(path):
    with (
        patch.dict(os.environ, FACTBUS_MANIFEST=json.dumps(vars(MANIFEST))),
        tempfile.TemporaryDirectory() as scratch,
        Receiver() as receiver,
        in_process(Path(scratch, "config"), receiver, consumers=CONSUMERS, routes=ROUTES) as bus,
    ):
        leave_settled(bus)
        leave_queued(bus)
        leave_spooled(Path(scratch, "spool"))
        save(path, bus, Path(scratch, "spool"))


def main():
    os.environ.update(SAFE_ENV)
    del os.environ["AWS_ENDPOINT_URL"]  # moto intercepts only AWS's own host names
    path = STATES / f"{version('factbus')}.json"
    if path.exists():
        raise SystemExit(f"{path.name} exists, and a release's state is written once")
    write_state(path)


if __name__ == "__main__":
    main()
