"""100 events a second, held; and a high-priority event behind a backlog."""

import os
import time
from collections.abc import Iterator

from benchmarks.figure import Figure, percentile
from benchmarks.rig import Rig, bench_event, new_rig

RATE, BACKLOG, URGENT = 100, 5000, 9
SECONDS = int(os.environ.get("BENCH_SECONDS", "300"))


def sustained(rig: Rig) -> Iterator[Figure]:
    """Ten events a call, to two consumers."""
    pipeline = rig.factbus("a", "b")
    rig.run(pipeline, [bench_event() for _ in range(400)], 800)
    rig.sink.take()
    sent_at, backlogs, started = {}, [], time.time()
    for tick in range(SECONDS * RATE // 10):
        batch = [bench_event() for _ in range(10)]
        time.sleep(max(0, started + tick * 10 / RATE - time.time()))
        sent_at |= dict.fromkeys((each["id"] for each in batch), time.time())
        rig.stack.put(*batch)
        if tick % 20 == 0:
            backlogs.append(2 * len(sent_at) - rig.sink.count())
    yield Figure("events a second that were sent", len(sent_at) / (time.time() - started))
    rig.drain(pipeline, 2 * len(sent_at))
    delays = [(at - sent_at[event_id]) * 1000 for _, event_id, at in rig.sink.take()]
    notes = [note for note in rig.meter.since(started) if note["function"] in ("ingest", "relay")]
    commits = [
        (at - note["started"]) * 1000
        for note in notes
        for call, at in note["calls"]
        if call == "TransactWriteItems"
    ]
    yield Figure("ingest's start to the commit, p99", percentile(commits, 99), "ms", "at most 50")
    yield Figure("PutEvents to the consumer, p50", percentile(delays, 50), "ms")
    yield Figure("PutEvents to the consumer, p99", percentile(delays, 99), "ms", "at most 250")
    fifth, early = max(1, len(backlogs) // 5), started + SECONDS / 5
    yield Figure("most calls outstanding, in the first fifth", max(backlogs[:fifth]))
    yield Figure("most calls outstanding, in the last fifth", max(backlogs[-fifth:]), "", "flat")
    yield Figure(
        "a function's peak memory, in the first fifth",
        max(n["peak_mb"] for n in notes if n["started"] < early),
        "MB",
    )
    yield Figure(
        "a function's peak memory, at the end", max(n["peak_mb"] for n in notes), "MB", "at most 128"
    )


def behind_a_backlog(rig: Rig) -> Iterator[Figure]:
    """Ingest is held until the whole backlog is queued."""
    pipeline, functions = rig.factbus("a", "urgent"), rig.stack.clients["lambda"]
    # Starts the functions: the emulator unpacks each one's layer, and all else waits meanwhile.
    rig.run(pipeline, [bench_event("one" if n % 10 else "urgent") for n in range(1500)], 1500)
    mappings = functions.list_event_source_mappings(FunctionName=rig.stack.names.resource("ingest"))
    slow = [
        m["UUID"] for m in mappings["EventSourceMappings"] if m["EventSourceArn"].endswith(("normal", "all"))
    ]
    for mapping in slow:
        functions.update_event_source_mapping(UUID=mapping, Enabled=False)
    rig.send(pipeline, [bench_event("one") for _ in range(BACKLOG)])
    for mapping in slow:
        functions.update_event_source_mapping(UUID=mapping, Enabled=True)
    rig.sink.take()
    sent_at = {}
    for _ in range(URGENT):
        time.sleep(0.3)
        urgent = bench_event("urgent")
        sent_at[urgent["id"]] = time.time()
        rig.stack.put(urgent)
    waiting = rig.stack.depth(rig.stack.names.intake("normal"))
    rig.drain(pipeline, BACKLOG + URGENT)
    delays = [(at - sent_at[event_id]) * 1000 for path, event_id, at in rig.sink.take() if path == "/urgent"]
    yield Figure(
        f"a high-priority event behind {BACKLOG:,}, the median of {URGENT}", percentile(delays, 50), "ms"
    )
    yield Figure("the slowest of them", max(delays), "ms", "at most 1,000")
    yield Figure("normal events still waiting behind the last", waiting)


def run() -> Iterator[Figure]:
    for scenario in (sustained, behind_a_backlog):
        with new_rig() as rig:
            yield from scenario(rig)
