"""What fire-and-forget costs its caller while the bus is down. Run: python benchmarks/producing.py"""

import json
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from factbus import Publisher

FACTBUS = str(Path(sys.executable).with_name("factbus"))
HOOK_INPUT = json.dumps({"session_id": "s", "hook_event_name": "SessionEnd", "cwd": "/"}).encode()
COMMANDS = {
    "python, doing nothing": [sys.executable, "-c", "pass"],
    "emit --no-wait": [FACTBUS, "emit", "git.push", "--payload", '{"n": 1}', "--no-wait"],
    "hook claude-code": [FACTBUS, "hook", "claude-code"],
    "hook git": [FACTBUS, "hook", "git", "commit"],
}


def report(name: str, seconds: list[float], cpu_seconds: float) -> None:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    cpu = cpu_seconds / len(seconds)
    print(f"{name:22} p50 {cuts[49] * 1e3:6.2f}  p99 {cuts[98] * 1e3:6.2f}  CPU {cpu * 1e3:6.2f} ms")


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_command(name: str, words: list[str], runs: int = 40) -> None:
    subprocess.run(words, input=HOOK_INPUT, capture_output=True, check=True)  # writes the bytecode
    seconds, cpu = [], children_cpu()
    for _ in range(runs):
        started = time.perf_counter()
        done = subprocess.run(words, input=HOOK_INPUT, capture_output=True, check=True)
        seconds.append(time.perf_counter() - started)
        if done.stderr:
            sys.exit(done.stderr.decode())
    report(name, seconds, children_cpu() - cpu)


def time_call(runs: int = 5000) -> None:
    seconds, cpu = [], time.process_time()
    with Publisher("benchmark") as publisher:
        for number in range(runs):
            started = time.perf_counter()
            publisher.emit_nowait("git.push", {"number": number, "text": "x" * 500})
            seconds.append(time.perf_counter() - started)
    report("emit_nowait", seconds, time.process_time() - cpu)


def main() -> None:
    # Deleting the spool ends its sender.
    with tempfile.TemporaryDirectory() as folder, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.startswith(("AWS_", "FACTBUS_", "PYTHONDONT"))]:
            del os.environ[name]
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{closed.getsockname()[1]}",
            AWS_ACCESS_KEY_ID="benchmark",
            AWS_SECRET_ACCESS_KEY="benchmark",
            AWS_DEFAULT_REGION="us-east-1",
            FACTBUS_SPOOL=f"{folder}/spool",
            PYTHONPYCACHEPREFIX=f"{folder}/bytecode",
        )
        for name, words in COMMANDS.items():
            time_command(name, words)
        time_call()


if __name__ == "__main__":
    main()
