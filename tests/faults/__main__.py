"""The long runs: `python -m tests.faults`. Prints figures as JSON, and exits 1 on any finding."""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.faults import outages
from tests.faults.rig import rigged
from tests.faults.storm import Storm

SCENARIOS = ("storm", "outage", "hang")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--only", choices=SCENARIOS, action="append", help="all three by default")
    parser.add_argument("--events", type=int, default=10_000, help="of the storm; at least 50")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", choices=("sweep", "lease"), help="take this out of the storm")
    parser.add_argument("--keep", type=Path, help="a new folder for the stack's state and the fault journal")
    options = parser.parse_args()
    if options.events < 50:
        parser.error("--events must be at least 50, so that every kind of event is sent")
    failed = False
    with tempfile.TemporaryDirectory() as scratch, rigged((options.keep or Path(scratch)).resolve()) as rig:
        for name in (each for each in SCENARIOS if each in (options.only or SCENARIOS)):
            findings, figures = _run(rig, name, options)
            counts = Counter(finding.kind for finding in findings)
            print(json.dumps({name: figures, "findings": counts, "first": findings[:10]}), flush=True)
            failed |= bool(findings)
    return int(failed)


def _run(rig, name, options):
    if name == "outage":
        return outages.outage(rig, seconds=180, events=500)
    if name == "hang":
        return outages.hang(rig, waiting=500, events=300)
    storm = Storm(rig, options.events, options.seed, without=options.without, log=_log)
    return storm.run(), storm.figures()


def _log(line):
    print(time.strftime("%X"), line, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
