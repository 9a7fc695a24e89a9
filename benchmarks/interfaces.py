"""Each feature through the interface that users call, small and large. Commands include their start-up."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.rig import Rig, bench_event, config_sections, new_rig
from factbus import Publisher
from tests.support.api_client import ApiClient
from tests.support.browser import dashboard
from tests.support.deployed import write_config
from tests.support.waiting import wait_until

LETTERS = int(os.environ.get("BENCH_LETTERS", "10000"))
_FAN_OUT, _MANY = 32, 1000
_SIZES = {"200 B": 200, "100 KB": 100_000, "1 MiB": 2**20, "10 MiB": 10 * 2**20}


def _timed(what: str, work: Callable[[], object], runs: int = 1) -> Figure:
    """The fastest of the runs."""
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return Figure(what, min(seconds) * 1000, "ms")


def _with_routes(count: int) -> dict:
    sections = config_sections(_FAN_OUT)
    sections["routes"] += [
        {"name": f"team-{n}", "match": {"events": "bench.one", "payload": {"team": [f"t{n}"]}}, "to": ["b"]}
        for n in range(count - len(sections["routes"]))
    ]
    return sections


def _offline(rig: Rig, scratch: Path) -> Iterator[Figure]:
    cli, events = rig.stack.cli, scratch / "events.jsonl"
    events.write_text("".join(json.dumps(bench_event("one")) + "\n" for _ in range(_MANY)))
    yield _timed("--help", partial(cli, "--help"), 3)
    yield _timed("init", partial(cli, "init", scratch / "project"))
    for routes in (10, 1000):
        config = ("--config", write_config(scratch / f"{routes}", rig.sink.url, **_with_routes(routes)))
        yield _timed(f"check, {routes:,} routes", partial(cli, "check", *config), 3)
        yield _timed(f"explain {_MANY:,} events, {routes:,} routes", partial(cli, "explain", events, *config))
        outdir = {"CDK_OUTDIR": str(scratch / f"{routes}.out")}
        yield _timed(f"synth, {routes:,} routes", partial(cli, "synth", *config, env=outdir), 2)
        yield _timed(f"apply, {routes:,} routes", partial(cli, "apply", *config))
    cli("apply")


def _arrival(rig: Rig, calls: int, send: Callable[[], object]) -> Callable[[], None]:
    def work() -> None:
        rig.sink.take()
        send()
        wait_until(lambda: rig.sink.count() >= calls, "the calls", 600, every=0.005)

    return work


def _producing(rig: Rig, scratch: Path) -> Iterator[Figure]:
    publisher, cli = Publisher("bench", clients=rig.stack.clients), rig.stack.cli
    for name, size in _SIZES.items():
        emit = partial(publisher.emit, "bench.one", bench_event("one", size)["payload"])
        yield _timed(f"Publisher.emit to the consumer, {name}", _arrival(rig, 1, emit), 3)
    emit = partial(publisher.emit, "bench.wide", {"text": "x"})
    yield _timed(f"Publisher.emit to {_FAN_OUT} consumers", _arrival(rig, _FAN_OUT, emit), 5)
    many = [("bench.one", bench_event()["payload"]) for _ in range(_MANY)]
    yield _timed(f"Publisher.emit_many, {_MANY:,} events", partial(publisher.emit_many, many))
    rig.stack.wait_until_ingested()
    yield _timed("emit, one event", partial(cli, "emit", "bench.one", "--payload", '{"text": "x"}'), 3)
    rig.drain(rig.factbus("a"), 0)
    spooled = partial(
        cli, "emit", scratch / "events.jsonl", "--no-wait", env={"FACTBUS_SPOOL": str(scratch / "s")}
    )
    yield _timed(f"emit --no-wait to the consumer, {_MANY:,} events", _arrival(rig, _MANY, spooled))


def _working(rig: Rig) -> Iterator[Figure]:
    command = [sys.executable, "-m", "factbus", "work"]
    with subprocess.Popen(
        command, env=rig.stack.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as worker:
        try:
            for count, runs in ((1, 3), (_MANY, 1)):
                work = _arrival(
                    rig, count, lambda n=count: rig.stack.put(*(bench_event("pulled") for _ in range(n)))
                )
                yield _timed(f"PutEvents through `work` to the consumer, {count:,} at once", work, runs)
        finally:
            worker.terminate()


def _reading(rig: Rig, scratch: Path, when: str) -> Iterator[Figure]:
    cli, traced = partial(rig.stack.cli, check=False), bench_event("wide")
    _arrival(rig, _FAN_OUT, partial(rig.stack.put, traced))()
    commands = [("status",), ("trace", traced["id"]), ("events",), ("dlq", "list"), ("incidents", "list")]
    for words in commands:
        yield _timed(f"{' '.join(words).removesuffix(' ' + traced['id'])}, {when}", partial(cli, *words), 3)
    with dashboard(rig.stack, str(scratch)) as url:
        for path in ("health", "events", "dead-letters", f"traces?id={traced['id']}"):
            yield _timed(f"GET /api/{path.partition('?')[0]}, {when}", partial(ApiClient(url).get, path), 3)


def _bulk(rig: Rig, scratch: Path) -> Iterator[Figure]:
    cli = rig.stack.cli
    for _ in range(0, LETTERS, _MANY):
        rig.run(rig.factbus("failing"), [bench_event("doomed") for _ in range(_MANY)], _MANY)
    wait_until(lambda: rig.stack.depth(rig.stack.names.dlq()) == LETTERS, "the dead letters", 600, every=1)
    rig.stack.sweep()
    yield from _reading(rig, scratch, f"{LETTERS:,} dead letters")
    yield _timed(
        f"events --jsonl, over {LETTERS:,} facts", partial(cli, "events", "--jsonl", "--since", "1d")
    )
    sections = config_sections(_FAN_OUT)
    sections["consumers"]["failing"]["url"] = "${RECEIVER_URL}/mended"
    rig.stack.write_config(**sections)
    cli("apply")
    yield _timed("doctor", partial(cli, "doctor", check=False))
    replay = partial(cli, "dlq", "replay", "--all", "--yes", "--rate", "0")
    yield _timed(f"dlq replay of {LETTERS:,}, with no limit on its rate", _arrival(rig, LETTERS, replay))


def run() -> Iterator[Figure]:
    with new_rig():
        pass  # fills the caches of tools and bundles
    started = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="factbus-bench-") as folder, new_rig(_FAN_OUT) as rig:
        yield Figure(
            f"a local stack of {_FAN_OUT + 5} consumers, to ready",
            (time.perf_counter() - started) * 1000,
            "ms",
        )
        scratch = Path(folder)
        yield from _offline(rig, scratch)
        yield from _reading(rig, scratch, "an empty stack")
        yield from _producing(rig, scratch)
        yield from _working(rig)
        yield from _bulk(rig, scratch)
