"""Figures, alerts and the watchdog on a deployed stack of their own. The tests build on each other."""

import json

import pytest

from tests.support import scripted_run
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def played(deploy_stack):
    stack = deploy_stack(**scripted_run.SECTIONS)
    stack.sweep()
    scripted_run.play(stack)
    return stack


def test_status_gives_exactly_the_figures_of_a_scripted_run_and_an_exit_code(played):
    done = played.cli("status", "--json", check=False)
    assert (scripted_run.figures_of(json.loads(done.stdout)), done.returncode) == (scripted_run.EXPECTED, 3)
    lines = played.cli("status", "--exit-zero").stdout.splitlines()
    assert lines[0].startswith("factbus-") and "is failing" in lines[0]
    [broken] = [line.split() for line in lines if line.startswith("broken ")]
    assert broken[:11] == ["broken", "failing", "0%", "0", "0", "2", "-", "-", "0%", "0", "2"]


def test_the_sweep_sends_an_alert_by_a_route_and_a_replay_brings_its_recovery(played, receiver):
    consumers = scripted_run.SECTIONS["consumers"]
    route = {"name": "alerts", "match": {"events": ["system.dead_letter*"]}, "to": ["unused"]}
    played.write_config(
        routes=[*scripted_run.SECTIONS["routes"], route],
        consumers=consumers | {"broken": consumers["broken"] | {"alerts": {"enabled": True}}},
    )
    played.cli("apply")

    def swept_until(alert):
        def arrived():
            played.sweep()
            return receiver.calls("/scripted/unused", type=alert)

        return [call.json["payload"]["summary"] for call in wait_until(arrived, alert, every=1)]

    assert swept_until("dead_letter") == ["broken: 2 open dead letters"]
    receiver.answer("/scripted/broken", 200)
    played.cli("dlq", "replay", "--consumer", "broken", "--yes")
    assert swept_until("dead_letters_cleared") == ["broken: no dead letter is open"]
    consumers = played.cli_json("status", "--exit-zero")["consumers"]
    assert [each["health"] for each in consumers if each["name"] == "broken"] == ["healthy"]
    assert '"HeartbeatAgeSeconds"' in played.logs("sweep")


def test_doctor_warns_that_no_one_hears_the_alarms(played):
    checks = played.cli_json("doctor", check=False)["checks"]
    assert [each["level"] for each in checks if "alerts.email" in each["message"]] == ["warning"]


def test_stopping_ingest_writes_the_alert_file_and_starting_it_clears_it(played, tmp_path):
    lambdas, file = played.clients["lambda"], tmp_path / f"{played.names.bus}.alert.json"
    mappings = lambdas.list_event_source_mappings(FunctionName=played.names.resource("ingest"))

    def set_ingest(enabled):
        for mapping in mappings["EventSourceMappings"]:
            lambdas.update_event_source_mapping(UUID=mapping["UUID"], Enabled=enabled)

    def alerting():
        played.sweep()  # a heartbeat now, and not in a minute
        played.cli("watch", "--once", "--silent-after", 8, "--folder", tmp_path, check=False)
        return file.exists()

    wait_until(lambda: not alerting(), "a heartbeat to arrive")
    set_ingest(False)
    wait_until(alerting, "the alert file", timeout=120)
    assert json.loads(file.read_text())["problem"] == "heartbeat_missing"
    set_ingest(True)
    wait_until(lambda: not alerting(), "the alert file to go", timeout=120)
