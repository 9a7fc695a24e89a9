"""What fire-and-forget costs its caller while the bus is down."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.figure import Figure, percentile
from factbus import Publisher

FACTBUS = str(Path(sys.executable).with_name("factbus"))
HOOK_INPUT = json.dumps({"session_id": "s", "hook_event_name": "SessionEnd", "cwd": "/"}).encode()
COMMANDS = {
    "python, doing nothing": [sys.executable, "-c", "pass"],
    "emit --no-wait": [FACTBUS, "emit", "git.push", "--payload", '{"n": 1}', "--no-wait"],
    "hook claude-code": [FACTBUS, "hook", "claude-code"],
    "hook git": [FACTBUS, "hook", "git", "commit"],
}


def _figures(name: str, seconds: list[float], target: str) -> Iterator[Figure]:
    yield Figure(f"{name}, p50", percentile(seconds, 50) * 1000, "ms")
    yield Figure(f"{name}, p99", percentile(seconds, 99) * 1000, "ms", target)


def _time_command(words: list[str], runs: int = 40) -> list[float]:
    seconds = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        done = subprocess.run(words, input=HOOK_INPUT, capture_output=True, check=True)
        seconds.append(time.perf_counter() - started)
        if done.stderr:
            sys.exit(done.stderr.decode())
    return seconds[1:]  # the first wrote the bytecode


def _time_call(runs: int = 5000) -> list[float]:
    seconds = []
    with Publisher("benchmark") as publisher:
        for number in range(runs):
            started = time.perf_counter()
            publisher.emit_nowait("git.push", {"number": number, "text": "x" * 500})
            seconds.append(time.perf_counter() - started)
    return seconds


def run() -> Iterator[Figure]:
    # Deleting the spool ends its sender.
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, FACTBUS_SPOOL=f"{folder}/spool"),
    ):
        for name, words in COMMANDS.items():
            yield from _figures(name, _time_command(words), "under 100")
        yield from _figures("emit_nowait", _time_call(), "under 1")
