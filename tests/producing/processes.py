"""Runs `factbus` as a user does, and ends the senders that a test's spool started."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import wait_until

FACTBUS = str(Path(sys.executable).with_name("factbus"))


def factbus(*words, input="", **options):
    return subprocess.run([FACTBUS, *words], input=input, capture_output=True, text=True, **options)


def senders(spool_root):
    found = []
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        if words[-2:-1] == ["factbus.producing.sender"] and Path(words[-1]).parent == spool_root:
            found.append(process)
    return found


def kill_senders(spool_root):
    for process in senders(spool_root):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not senders(spool_root))
