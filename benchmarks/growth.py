"""The same work at ten times the facts. The emulator scans to answer a query, so items read are counted."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator

from benchmarks.figure import Figure
from benchmarks.rig import Rig, bench_event, new_rig
from benchmarks.throughput import job
from factbus.aws.clients import Clients
from factbus.aws.stack import Stack
from factbus.domain.dead_letter import LetterFilter
from factbus.health.overview import overview
from factbus.operations.letters import list_letters
from factbus.operations.trace import trace
from factbus.recovery import sweep

_FEW, _MANY, _LETTERS, _ROUNDS = 2000, 20_000, 100, 3
_JOB, _OF_THE_JOB = 500, ("events/s", "AWS calls an event")


def _sweep(stack: Stack) -> None:
    for each in (sweep.sweep_deliveries, sweep.sweep_wrap_ups, sweep.sweep_dead_letters):
        each(stack, stack.now() + 40)


def _reads(rig: Rig, work: Callable[[Stack], object]) -> Counter[str]:
    counted: Counter[str] = Counter()

    def count(parsed: dict, **_: object) -> None:
        batch = sum(map(len, parsed.get("Responses", {}).values()))
        counted.update({"calls": 1, "items read": parsed.get("ScannedCount", batch + ("Item" in parsed))})

    clients = Clients(rig.stack.deployment.session)
    clients["dynamodb"].meta.events.register("after-call", count)
    work(Stack(clients, rig.stack.manifest))
    return counted


def _measures(rig: Rig) -> dict[str, float]:
    pipeline, traced = rig.factbus("a", "b"), bench_event()
    jobs = [job(rig, pipeline, _JOB) for _ in range(_ROUNDS)]
    measures = {name: statistics.median(each[name] for each in jobs) for name in _OF_THE_JOB}
    rig.run(pipeline, [traced], 2)
    rig.stack.sweep()
    works = {
        "status": overview,
        "trace": lambda stack: trace(stack, traced["id"]),
        "dlq list": lambda stack: list_letters(stack, LetterFilter(), 50),
        "the sweep": _sweep,
    }
    for name, work in works.items():
        measures |= {f"{name}: {what}": count for what, count in _reads(rig, work).items()}
    return measures


def _fill(rig: Rig, facts: int, letters: int) -> None:
    rig.run(rig.factbus("failing"), [bench_event("doomed") for _ in range(letters)], letters)
    for start in range(letters, facts, 2000):  # in parts, as the emulator scans a queue for each poll
        count = min(2000, facts - start)
        rig.run(rig.factbus("a"), [bench_event("one") for _ in range(count)], count)


def run() -> Iterator[Figure]:
    with new_rig() as rig:
        _fill(rig, _FEW - _ROUNDS * _JOB, _LETTERS)
        few = _measures(rig)
        _fill(rig, _MANY - _FEW - _ROUNDS * _JOB, 9 * _LETTERS)
        many = _measures(rig)
    for name in few:
        yield Figure(f"{name}, at {_FEW:,} facts", few[name])
        yield Figure(f"{name}, at {_MANY:,}", many[name], "", "within 20%")
