"""Starting ingest and the relay from their deployed code, against bare imports of their libraries."""

import io
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import urllib3

from benchmarks.figure import Figure
from benchmarks.rig import Rig, bench_event, new_rig

_ROUNDS = 21
_BARE = "import boto3, aws_lambda_powertools; from pydantic import BaseModel"
_STARTS = {"bare imports": _BARE, "ingest": "import functions.ingest", "relay": "import functions.relay"}


def _unpacked(rig: Rig, folder: Path) -> dict[str, str]:
    """Fetches the code and the layer as Lambda would, and returns the functions' environment."""
    functions = rig.stack.clients["lambda"]
    found = functions.get_function(FunctionName=rig.stack.names.resource("ingest"))
    layer = functions.get_layer_version_by_arn(Arn=found["Configuration"]["Layers"][0]["Arn"])
    for url in (found["Code"]["Location"], layer["Content"]["Location"]):
        zipfile.ZipFile(io.BytesIO(urllib3.request("GET", url).data)).extractall(folder)
    variables = found["Configuration"]["Environment"]["Variables"]
    return rig.stack.deployment.env | variables | {"PYTHONPATH": f"{folder}:{folder / 'python'}"}


def _milliseconds(code: str, env: dict[str, str]) -> float:
    timed = f"import time; started = time.perf_counter(); {code}; print(time.perf_counter() - started)"
    done = subprocess.run([sys.executable, "-BSP", "-c", timed], env=env, capture_output=True, check=True)
    return float(done.stdout) * 1000


def _first_invocations(rig: Rig) -> Iterator[Figure]:
    """These fetch the config and the secrets, and import what only some events need."""
    started = time.time()
    for _ in range(5):
        rig.run(rig.factbus("a"), [bench_event("one")], 1)
    notes = sorted(rig.meter.since(started), key=lambda note: note["started"])
    for name in ("ingest", "relay"):
        seconds = [note["seconds"] for note in notes if note["function"] == name]
        yield Figure(f"{name}: its slowest invocation, which is a first", max(seconds) * 1000, "ms")
        yield Figure(f"{name}: its median invocation", statistics.median(seconds) * 1000, "ms")


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="factbus-bench-") as scratch:
        with new_rig() as rig:
            env = _unpacked(rig, Path(scratch))
            yield from _first_invocations(rig)
        rounds = [{name: _milliseconds(code, env) for name, code in _STARTS.items()} for _ in range(_ROUNDS)]
    medians = {name: statistics.median(each[name] for each in rounds) for name in _STARTS}
    for name, median in medians.items():
        yield Figure(f"{name}: start", median, "ms")
    for name in ("ingest", "relay"):
        yield Figure(
            f"{name}, against bare imports", medians[name] / medians["bare imports"], "x", "at most 1.3"
        )
