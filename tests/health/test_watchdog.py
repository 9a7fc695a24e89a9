import json
import subprocess
import sys

import pytest
from botocore.exceptions import EndpointConnectionError

from factbus.errors import FactbusError
from factbus.health.watchdog import Watchdog
from factbus.recovery.heartbeat import send_heartbeat
from tests.support.waiting import wait_until


@pytest.fixture
def watchdog(bus, tmp_path):
    return Watchdog(bus.new_stack, "dev", tmp_path / "monitoring")


def beat(bus):
    send_heartbeat(bus.stack)
    bus.run()


def test_stopping_ingest_writes_the_alert_file_after_120_seconds_and_recovery_clears_it(bus, watchdog):
    changes = []
    watchdog.on_change = changes.append
    beat(bus)
    for seconds in (60, 50):
        bus.pass_time(seconds)
        send_heartbeat(bus.stack)
        bus.relay()
        assert (watchdog.check(), watchdog.path.exists()) == (None, False)
    bus.pass_time(11)
    watchdog.check()
    first = json.loads(watchdog.path.read_text())
    assert (first["v"], first["stage"], first["problem"]) == (1, "dev", "heartbeat_missing")
    watchdog.check()
    assert json.loads(watchdog.path.read_text())["since"] == first["since"]
    bus.run()
    watchdog.check()
    assert list(watchdog.path.parent.iterdir()) == []
    assert [each and each.problem for each in changes] == ["heartbeat_missing", None]


def test_a_stack_whose_first_heartbeat_never_comes_is_failing(bus, watched, watchdog):
    assert watchdog.check() is None
    bus.pass_time(121)
    assert (watchdog.check().problem, watched.overview().health) == ("heartbeat_missing", "failing")


def test_heartbeats_stay_out_of_the_figures(bus, watched):
    beat(bus)
    found = watched.overview()
    assert found.heartbeat.last_at is not None
    assert (found.health, found.totals.events, found.totals.completed) == ("healthy", 0, 0)


def test_in_a_thread_it_reports_an_outage_of_aws_and_outlasts_it(bus, watchdog):
    beat(bus)
    bus.dynamodb.fail("query", *[EndpointConnectionError(endpoint_url="http://127.0.0.1")] * 10_000)
    with watchdog.running(every=0.02):
        wait_until(watchdog.path.exists, "the alert file")
        assert json.loads(watchdog.path.read_text())["problem"] == "aws_unreachable"
        bus.dynamodb.heal()
        wait_until(lambda: not watchdog.path.exists(), "the alert file to go")


def test_a_folder_that_cannot_take_the_file_is_refused_at_the_start(bus, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FactbusError, match=r"cannot write to .*file"):
        Watchdog(bus.new_stack, "dev", tmp_path / "file").prepare()


def test_watch_writes_the_file_when_aws_is_out_of_reach_from_the_start(tmp_path):
    command = [sys.executable, "-m", "factbus", "watch", "--once", "--stage", "prod", "--folder", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert json.loads((tmp_path / "factbus-prod.alert.json").read_text())["problem"] == "aws_unreachable"
