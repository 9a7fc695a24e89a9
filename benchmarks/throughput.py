"""The job, on factbus and on both baselines, turn by turn in one run."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import psutil

from benchmarks.baselines import deploy_floor, deploy_textbook
from benchmarks.figure import Figure
from benchmarks.rig import Pipeline, Rig, bench_event, new_rig

EVENTS, ROUNDS = 2000, 5


def job(rig: Rig, pipeline: Pipeline, count: int = EVENTS) -> dict[str, float]:
    """A tenth of the events are sent twice, and each goes to two consumers."""
    events = [bench_event() for _ in range(count)]
    sends = events + events[::10]
    random.Random(count).shuffle(sends)
    started, cpu = time.time(), _cpu_seconds()
    seconds = rig.run(pipeline, sends, 2 * count)
    cpu = _cpu_seconds() - cpu
    calls = Counter(call[:2] for call in rig.sink.take())
    if len(calls) != 2 * count or (pipeline.bus != "floor" and max(calls.values()) > 1):
        raise SystemExit(f"{pipeline.bus} did not deliver each event once to each consumer")
    notes = [note for note in rig.meter.since(started) if note["records"]]
    return {
        "events/s": count / seconds,
        "AWS calls an event": sum(len(note["calls"]) for note in notes) / count,
        "CPU ms an event, in the functions": sum(note["cpu"] for note in notes) * 1000 / count,
        "CPU ms an event, with the emulator": cpu * 1000 / count,
        "items of cancelled transactions an event": sum(note["cancelled"] for note in notes) / count,
        "a function's peak memory in MB": max(note["peak_mb"] for note in notes),
    }


def run() -> Iterator[Figure]:
    with new_rig() as rig:
        pipelines = {
            "factbus": rig.factbus("a", "b"),
            "textbook": deploy_textbook(rig),
            "floor": deploy_floor(rig),
        }
        for pipeline in pipelines.values():
            job(rig, pipeline, 1000)  # starts the functions
        rounds = [{name: job(rig, each) for name, each in pipelines.items()} for _ in range(ROUNDS)]
    for name in pipelines:
        for measure in rounds[0][name]:
            target = "at most 3" if (name, measure) == ("factbus", "AWS calls an event") else ""
            yield Figure(
                f"{name}: {measure}", statistics.median(r[name][measure] for r in rounds), "", target
            )
    ratios = [each["factbus"]["events/s"] / each["textbook"]["events/s"] for each in rounds]
    yield Figure("throughput against the textbook pipeline", statistics.median(ratios), "x", "at least 4")
    yield Figure("the same, in the worst round", min(ratios), "x")
    yield Figure("the same, in the best round", max(ratios), "x")


def _cpu_seconds() -> float:
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total
