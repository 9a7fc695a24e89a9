"""The unit that `factbus work --systemd` prints."""

import shutil
import subprocess
import sys

import pytest

from factbus.worker.systemd import unit_text

ENVIRON = {"AWS_PROFILE": "home", "AWS_SECRET_ACCESS_KEY": "hunter2"}
UNIT = unit_text([sys.executable, "--config", '/my "100%" $HOME'], ENVIRON, 299.5)


def test_a_path_stays_one_literal_word():
    assert r'"--config" "/my \"100%%\" $$HOME"' in UNIT


def test_it_carries_the_profile_and_no_secret():
    assert '"AWS_PROFILE=home"' in UNIT
    assert "hunter2" not in UNIT


def test_a_stop_waits_for_the_longest_work_and_spares_its_commands():
    assert {"TimeoutStopSec=360", "KillMode=mixed"} <= set(UNIT.splitlines())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_it(tmp_path):
    (path := tmp_path / "factbus-work.service").write_text(UNIT)
    done = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert (done.returncode, path.name in done.stderr) == (0, False), done.stderr
