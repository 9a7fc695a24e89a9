"""Validating and routing one event, in process."""

import random
import time
from collections.abc import Iterator

from benchmarks.figure import Figure, percentile
from benchmarks.rig import bench_event
from factbus.domain import jsontext
from factbus.domain.judgement import Judge, read_event
from tests.support.small_configs import config_of, route

_TYPES = {"bench": [f"type{n}" for n in range(10)]}
_SCHEMA = {"type": "object", "required": ["text"], "properties": {"level": {"type": "integer"}}}


def _filter(n: int) -> dict:
    kinds = (
        {"team": [f"team-{n}"]},
        {"team": [{"prefix": f"group-{n}-"}]},
        {"level": [{"numeric": ["=", n]}]},
    )
    return kinds[n % len(kinds)]


def p99_microseconds(routes: int) -> float:
    """From the Detail's text to the decision, with the content hash. Every route has a filter."""
    table = (route(f"r{n}", f"bench.type{n % 10}", payload=_filter(n)) for n in range(routes))
    judge, chance = Judge(config_of(*table, types=_TYPES, schema=_SCHEMA)), random.Random(routes)
    seconds = []
    for _ in range(30_000):
        n = chance.randrange(routes)
        detail = bench_event(f"type{n % 10}")
        detail["payload"] |= {"team": f"team-{n}", "level": n}
        text = jsontext.dumps(detail)
        started = time.perf_counter()
        event = read_event(jsontext.loads(text))
        event.content_hash()
        judge.decide(event)
        seconds.append(time.perf_counter() - started)
    return percentile(seconds[10_000:], 99) * 1e6


def run() -> Iterator[Figure]:
    yield Figure("p99 with 10 routes", p99_microseconds(10), "µs")
    yield Figure("p99 with 1,000 routes", p99_microseconds(1000), "µs", "at most 200")
