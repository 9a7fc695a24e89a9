"""Runs the examples' workers."""

import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


@contextmanager
def working(stack, *consumers):
    """`factbus work`, until the block ends. Yields the file that takes its log."""
    log = stack.config_folder.parent / f"worker-{uuid.uuid4().hex[:8]}.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "factbus", "work", *consumers]
        process = subprocess.Popen(command, env=stack.env, stdout=output, stderr=output)
        try:
            yield log
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()
                print(log.read_text()[-4000:])  # pytest shows it if the test fails
