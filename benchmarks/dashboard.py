"""How long the overview takes with 100 consumers, each with a day of counters."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.figure import Figure, percentile
from factbus.aws.stack import Stack
from factbus.domain import limits
from factbus.domain.figures import HOUR, HOURS_SHOWN
from tests.support.api_client import ApiClient
from tests.support.browser import chromium, dashboard, page_of
from tests.support.deployed import Deployed, deployed, event, write_config
from tests.support.receiver import Receiver

_NAMES = [f"workflow-{number:03}" for number in range(limits.CONSUMERS)]
_FAILING = _NAMES[:5]
_SECTIONS = {
    "taxonomy": {"bench": {"types": {f"t{n}": {"schemas": {1: {"type": "object"}}} for n in range(100)}}},
    "routes": [
        {"name": name, "match": {"events": [f"bench.t{n}"]}, "to": [name], "retry": {"attempts": 1}}
        for n, name in enumerate(_NAMES)
    ],
    "consumers": {
        n: {"type": "webhook", "url": f"${{RECEIVER_URL}}/{n}", "sla_seconds": 600} for n in _NAMES
    },
}
_HOURS_COUNTS = {"delivered": 400, "completed": 400, "dead": 2, "sla_met": 400, "duration_ms": 90_000}
_HOURS_COUNTS |= {f"duration.{bucket}": 40 for bucket in range(26, 36)}
_ROUNDS = 20
# By the browser's own clock: from the start of the navigation until the frame with every row is out.
_STOPWATCH = """
window.painted = new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (document.querySelectorAll("tbody tr").length < 100) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  observer.observe(document, { childList: true, subtree: true });
});
"""


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="factbus-bench-") as scratch, Receiver() as receiver:
        config = write_config(Path(scratch, "config"), receiver.url)
        with deployed(config, Path(scratch, "state"), receiver) as stack:
            _fill(stack)
            with dashboard(stack, scratch) as url:
                yield from _api_figures(ApiClient(url))
                yield from _page_figures(url)


def _fill(stack: Deployed) -> None:
    # By hot reload: the overview reads no queue, and the emulator would spend a core on polling 100.
    stack.write_config(**_SECTIONS)
    stack.cli("apply")
    tallies = Stack(stack.clients, stack.manifest).tallies
    for hours_ago in range(1, HOURS_SHOWN):
        for name in _NAMES:
            tallies.add_for_consumer(name, time.time() - hours_ago * HOUR, _HOURS_COUNTS, "completed")
    for name in _FAILING:
        stack.receiver.answer(f"/{name}", 500)
    stack.put(*(event(f"bench.t{n}") for n in range(len(_NAMES))))
    for name in _NAMES:
        stack.receiver.wait_for(f"/{name}", timeout=300)
    stack.sweep()
    stack.wait_until_ingested()


def _cpu_seconds() -> float:
    """Of the dashboard's server and the emulator together."""
    return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))


def _api_figures(api: ApiClient) -> Iterator[Figure]:
    health = api.get("health")
    assert health["totals"]["completed"] >= 22 * 400 * len(_NAMES)
    assert len(health["consumers"]) == len(_NAMES)
    times, cpu_before = [], _cpu_seconds()
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        assert api.request("GET", "/api/health").status == 200
        times.append((time.perf_counter() - started) * 1000)
    yield from _summary("GET /api/health", times)
    yield Figure("its CPU time, server and emulator", (_cpu_seconds() - cpu_before) * 1000 / _ROUNDS, "ms")


def _page_figures(url: str) -> Iterator[Figure]:
    times = []
    with chromium() as browser, page_of(browser, url) as page:
        page.add_init_script(_STOPWATCH)
        for _ in range(_ROUNDS + 1):
            page.goto("/", wait_until="commit")
            times.append(page.evaluate("() => window.painted"))
    yield Figure("the page in a browser that has just started", times[0], "ms")
    yield from _summary("the page, until every row is painted", times[1:])


def _summary(what: str, times: list[float]) -> Iterator[Figure]:
    yield Figure(f"{what}: best", min(times), "ms")
    yield Figure(f"{what}: median", statistics.median(times), "ms", "under 300")
    yield Figure(f"{what}: p95", percentile(times, 95), "ms")
