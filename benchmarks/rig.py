"""A deployed local stack with metered functions, its consumers, and the events to send it."""

import base64
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.meter import Meter
from benchmarks.sink import Sink
from tests.support.deployed import Deployed, deployed, event, write_config
from tests.support.waiting import wait_until

_SCHEMA = {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}
_ROUTED = {
    "one": {"to": ["a"]},
    "two": {"to": ["a", "b"]},
    "urgent": {"to": ["urgent"], "priority": "high"},
    "doomed": {"to": ["failing"], "retry": {"attempts": 1}},
}
_random = random.Random(8)


class Pipeline(NamedTuple):
    bus: str
    queues: Sequence[str]


def config_sections(fan_out: int = 0) -> dict:
    """With `fan_out`, bench.wide goes to that many consumers more, and bench.pulled through a worker."""
    more = {"wide": {"to": [f"wide-{n}" for n in range(fan_out)]}, "pulled": {"to": ["pulled"]}}
    routed = _ROUTED | (more if fan_out else {})
    names = {name for route in routed.values() for name in route["to"]}
    return {
        "taxonomy": {"bench": {"types": {name: {"schemas": {1: _SCHEMA}} for name in routed}}},
        "routes": [{"name": n, "match": {"events": f"bench.{n}"}, **route} for n, route in routed.items()],
        "consumers": {
            name: {"type": "webhook", "url": f"${{RECEIVER_URL}}/{name}"}
            | ({"via": "worker"} if name == "pulled" else {})
            for name in sorted(names)
        },
    }


def bench_event(kind: str = "two", payload_bytes: int = 280) -> dict:
    """About 500 bytes in all. Its text is random, so that compression gains nothing unfair."""
    text = _random.randbytes(payload_bytes * 3 // 4)
    return event(f"bench.{kind}", {"text": base64.b64encode(text).decode()})


@dataclass
class Rig:
    stack: Deployed
    sink: Sink
    meter: Meter

    def factbus(self, *consumers: str) -> Pipeline:
        names = self.stack.names
        intakes = [names.intake(which) for which in ("high", "normal", "catch-all")]
        return Pipeline(names.bus, [*intakes, *(names.resource(f"to_{name}") for name in consumers)])

    def send(self, pipeline: Pipeline, events: Sequence[dict]) -> None:
        entries = [self.stack.entry(each) | {"EventBusName": pipeline.bus} for each in events]
        with ThreadPoolExecutor(2) as pool:
            batches = (entries[start : start + 10] for start in range(0, len(entries), 10))
            list(pool.map(lambda batch: self.stack.put_entries(*batch), batches))

    def drain(self, pipeline: Pipeline, calls: int, timeout: float = 900) -> None:
        """Until the consumers have had their calls, and every message has been handled."""
        deadline = time.monotonic() + timeout
        while self.sink.count() < calls and time.monotonic() < deadline:
            time.sleep(0.05)
        for queue in pipeline.queues:
            wait_until(lambda queue=queue: not self.stack.depth(queue), queue, timeout, every=0.02)

    def run(self, pipeline: Pipeline, events: Sequence[dict], calls: int) -> float:
        """Seconds from the first PutEvents until all is done."""
        self.sink.take()
        started = time.perf_counter()
        self.send(pipeline, events)
        self.drain(pipeline, calls)
        return time.perf_counter() - started


@contextmanager
def new_rig(fan_out: int = 0) -> Iterator[Rig]:
    """With default settings."""
    with tempfile.TemporaryDirectory(prefix="factbus-bench-") as scratch, Sink() as sink:
        config = write_config(Path(scratch, "config"), sink.url, **config_sections(fan_out))
        with deployed(config, Path(scratch, "state"), sink) as stack:
            meter = Meter(stack.clients["lambda"], Path(scratch, "meter"))
            for function in ("ingest", "relay", "sweep", "chores"):
                meter.attach(stack.names.resource(function))
            yield Rig(stack, sink, meter)
