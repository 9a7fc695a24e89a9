"""No process is left behind."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from factbus.local.leash import Leashed
from tests.support.waiting import wait_until

# The grandchild ignores SIGTERM, as a busy handler might.
FAMILY = ["sh", "-c", "(trap '' TERM; echo started; exec sleep 100) & wait"]
OWNER = """
import os, sys, time, pathlib
from factbus.local.leash import Leashed
held = Leashed(sys.argv[2:], env=os.environ, log=pathlib.Path(sys.argv[1]))
time.sleep(100)
"""


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_whole_family_ends_with_its_owner(tmp_path, how):
    log = tmp_path / "log"
    with subprocess.Popen([sys.executable, "-c", OWNER, log, *FAMILY]) as owner:
        wait_until(lambda: log.exists() and "started" in log.read_text(), "the family to start")
        family = psutil.Process(owner.pid).children(recursive=True)
        owner.send_signal(how)
    assert len(family) == 3
    wait_until(lambda: not any(map(alive, family)), "the family to end", timeout=20)


def test_the_exit_status_and_the_output_come_back(tmp_path):
    assert Leashed(["sh", "-c", "echo said >&2; exit 3"], env=os.environ, log=tmp_path / "log").wait() == 3
    assert (tmp_path / "log").read_text() == "said\n"
