import json
import shutil
import stat
import subprocess
import sys

import pytest

from factbus import Publisher, SpoolError
from factbus.producing.backlog import all_spools, backlog_of
from tests.producing.fake_bus import FakeBus
from tests.producing.processes import factbus, kill_senders, senders
from tests.support.waiting import wait_until

KILLED_PRODUCER = """
import os, sys, factbus
publisher = factbus.Publisher("tests")
for number in range(50):
    publisher.emit_nowait("git.push", id=f"{sys.argv[1]}-{number}")
os.kill(os.getpid(), 9)
"""


def spool(*ids, source="tests"):
    with Publisher(source) as publisher:
        for id in ids:
            publisher.emit_nowait("git.push", id=id)


def backlog():
    [only] = all_spools()
    return backlog_of(only)


def test_killed_producers_lose_nothing_and_one_sender_sends_all_then_exits(bus, spool_root):
    bus.exists = False
    producers = [subprocess.Popen([sys.executable, "-c", KILLED_PRODUCER, name]) for name in "abc"]
    assert [producer.wait() for producer in producers] == [-9] * 3
    wait_until(lambda: "no bus factbus-dev" in (backlog().last_error or ""))
    assert backlog().waiting == 150
    assert [sender.pid for sender in senders(spool_root)] == [backlog().sender_pid]

    bus.exists = True
    wait_until(lambda: not senders(spool_root))
    assert sorted(bus.ids) == sorted(f"{name}-{number}" for name in "abc" for number in range(50))


def test_events_outlast_a_half_deployed_stack_and_a_killed_sender(bus, spool_root):
    bus.deployed = False
    spool("1", "2")
    wait_until(lambda: "no stack" in (backlog().last_error or ""))
    stuck = factbus("spool", "flush", "--timeout", "0")
    assert stuck.returncode == 1 and "2 still wait" in stuck.stderr
    kill_senders(spool_root)

    bus.deployed = True
    assert factbus("spool", "flush").returncode == 0
    assert bus.ids == ["1", "2"]


def test_entries_that_cannot_be_sent_never_block_the_rest(bus):
    bus.entry_errors["malformed"] = ["MalformedDetail"] * 2
    bus.denied_sources = {"stranger"}
    spool("denied", source="stranger")
    [opened] = all_spools()
    opened.write(opened.waiting / "0-torn.json", b'{"v":1,"event":{"id"')
    opened.write(opened.waiting / "0-newer.json", b'{"v":2}')
    spool("malformed", "good")

    wait_until(lambda: bus.ids == ["good"] and len(backlog().set_aside) == 3)
    [shown] = json.loads(factbus("spool", "--json").stdout)
    newer, torn, malformed = (entry["reason"] for entry in shown["set_aside"])
    assert "newer factbus" in newer and "not valid JSON" in torn and "MalformedDetail" in malformed
    assert shown["waiting"] == 1 and "AccessDenied" in shown["last_error"]

    bus.denied_sources, bus.entry_errors = set(), {}
    assert factbus("spool", "retry", shown["spool"]).stdout == "3 put back.\n"
    wait_until(lambda: sorted(bus.ids) == ["denied", "good", "malformed"])


def test_an_event_goes_only_where_it_was_bound(bus, spool_root, monkeypatch):
    bus.exists = False
    spool("first")
    [first] = all_spools()
    wait_until(lambda: backlog().sender_pid)
    kill_senders(spool_root)
    other = FakeBus()
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", other.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
        spool("second")
        flushed = factbus("spool", "flush")
        assert other.ids == ["second"]
        assert flushed.returncode == 1 and "another access key" in flushed.stderr

        factbus("spool", "move", first.folder.name)
        wait_until(lambda: other.ids == ["second", "first"])
    finally:
        other.close()


def test_the_spool_is_private_and_holds_no_secret(bus, spool_root):
    bus.exists = False
    spool("1")
    paths = [spool_root, *spool_root.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}
    assert not any(b"not-a-real-secret" in path.read_bytes() for path in paths if path.is_file())


def test_a_sender_ends_when_its_spool_is_deleted(bus, spool_root):
    bus.exists = False
    spool("1")
    wait_until(lambda: backlog().last_error)
    shutil.rmtree(spool_root.rename(spool_root.with_name("gone")))  # moved first, as the sender still writes
    wait_until(lambda: not senders(spool_root))


def test_a_spool_that_cannot_be_written_raises(bus, spool_root):
    spool_root.write_text("a file in the way")
    with pytest.raises(SpoolError, match="FACTBUS_SPOOL"):
        spool("1")
