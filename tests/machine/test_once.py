"""Each delivery reaches the state file once, whatever crashes, repeats or writes beside it."""

import fcntl
import os
import pickle
import runpy
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from factbus.domain.fact import DAY
from tests.support.waiting import wait_until

COUNT = "{increment: count}"
EXAMPLE = Path(__file__).parents[2] / "examples" / "conductor" / "conductor.py"
WORKER = """
import os, pickle, signal, sys
from factbus.machine.callers import machine_caller

folder, config, deliveries, dies = pickle.load(sys.stdin.buffer)
rename = os.replace

def rename_and_die(*paths):
    if dies == "after":
        rename(*paths)
    os.kill(os.getpid(), signal.SIGKILL)

os.replace = rename_and_die if dies else rename
caller = machine_caller("it", folder, config)
assert {caller.call(*each).kind for each in deliveries} == {"completed"}
"""


def worker(it, deliveries, dies=None):
    job = it.folder / f"job-{os.urandom(4).hex()}"
    job.write_bytes(pickle.dumps((it.folder, it.config, deliveries, dies)))
    with job.open("rb") as stdin:
        return subprocess.Popen([sys.executable, "-c", WORKER], stdin=stdin)


def replayed(delivery):
    return replace(delivery[0], round=1), delivery[1]


@pytest.mark.parametrize(("dies", "count"), [("before", 1), ("after", 2)])
def test_a_worker_killed_around_its_write_applies_the_delivery_once(conductor, dies, count):
    it = conductor(COUNT)
    it.send()
    delivery = it.delivery()
    assert worker(it, [delivery], dies).wait(120) == -signal.SIGKILL
    assert it.state == {"count": count}
    it.send()
    assert it.call(*delivery).kind == "completed"
    assert it.state == {"count": 3}


def test_a_replay_after_30_days_is_known_even_if_a_writer_dropped_factbuss_key(conductor):
    it = conductor(COUNT)
    old = it.delivery(accepted_at=time.time() - 37 * DAY)
    it.call(*old)
    it.send()
    it.state_file.write_text('{"count": 2}')
    assert it.call(*replayed(old)).detail == "it had already been applied"
    assert it.state_file.read_text() == '{"count": 2}'


def test_past_its_memory_it_refuses_a_replay_and_does_not_guess(conductor):
    it = conductor(COUNT)
    ancient, backfilled = (it.delivery(accepted_at=time.time() - days * DAY) for days in (80, 90))
    it.call(*ancient)
    it.send()
    with closing(sqlite3.connect(f"{it.state_file}.applied")) as applied:
        assert applied.execute("SELECT count(*) FROM applied").fetchone() == (1,)
    assert (it.call(*replayed(ancient)).kind, it.call(*backfilled).kind) == ("refused", "completed")
    assert it.state == {"count": 3}


def test_an_id_used_again_after_its_fact_expired_is_a_new_delivery(conductor):
    it = conductor(COUNT)
    it.send(id="monthly", accepted_at=time.time() - 31 * DAY)
    it.send(id="monthly")
    assert it.state == {"count": 2}


def test_a_lock_that_is_kept_holds_the_delivery_without_spending_an_attempt(conductor):
    it = conductor(COUNT, timeout_seconds=0.05)
    with Path(f"{it.state_file}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        answer = it.send()
    assert (answer.kind, it.state_file.exists()) == ("unreachable", False)
    assert "conductor-state.json.lock" in answer.detail


def test_two_processes_with_the_same_deliveries_and_an_outside_writer_lose_and_double_nothing(conductor):
    it, state = conductor(COUNT, timeout_seconds=120), runpy.run_path(EXAMPLE)["state"]
    deliveries = [it.delivery() for _ in range(100)]
    workers = [worker(it, deliveries), worker(it, deliveries[::-1])]
    wait_until(it.state_file.exists, "the first write", every=0.001)
    for _ in range(100):
        with state(it.state_file) as values:
            values["count"] += 1
        time.sleep(0.002)  # lets the workers in between
    assert [each.wait(120) for each in workers] == [0, 0]
    assert it.state == {"count": 200}
