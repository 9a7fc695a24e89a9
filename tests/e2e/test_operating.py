"""The operator's commands, against a deployed stack."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.support.deployed import BASE_CONFIG, event
from tests.support.waiting import wait_until

ROUTES = yaml.safe_load((BASE_CONFIG / "routing-rules.yaml").read_text())["routes"]
CONSUMERS = yaml.safe_load((BASE_CONFIG / "workflow-registry.yaml").read_text())["consumers"]


def letter_of(stack, sent, *filters):
    def look():
        return [each for each in stack.cli_json("dlq", "list", *filters) if each["event_id"] == sent["id"]]

    [letter] = wait_until(look, "its dead letter")
    return letter


def test_a_dead_letter_is_listed_shown_replayed_and_traced(stack, receiver):
    receiver.answer("/failing", 500)
    sent = event("test.doomed", {"note": "\x1b[2J[bold]"}, id=f"[red]{event()['id']}")
    [bus_id] = stack.put(sent)
    letter = letter_of(stack, sent, "--consumer", "failing", "--kind", "exhausted", "--since", "1h")
    shown = stack.cli("dlq", "show", letter["id"]).stdout
    assert "\\u001b[2J[bold]" in shown and "\x1b" not in shown
    wait_until(lambda: stack.depth(stack.names.dlq()), "its message")
    depth = stack.depth(stack.names.dlq())

    unasked = stack.cli("dlq", "replay", "--all", check=False)
    assert unasked.returncode == 1 and "--yes" in unasked.stderr
    receiver.answer("/failing", 200)
    assert [each["outcome"] for each in stack.cli_json("dlq", "replay", letter["id"])] == ["retrying"]
    receiver.wait_for("/failing", 3, id=sent["id"])
    letter_of(stack, sent, "--status", "replayed")
    wait_until(lambda: stack.depth(stack.names.dlq()) == depth - 1, "its message to leave")

    text = stack.cli("trace", bus_id).stdout
    assert all(each in text for each in ("[red]", "doomed", "HTTP 500", "replayed", "receipts: delivered"))
    log = [
        json.loads(line)
        for line in stack.cli("events", "--type", "test.doom*", "--jsonl").stdout.splitlines()
    ]
    assert [each["consumers"] for each in log if each["event_id"] == sent["id"]] == [["failing"]]


def test_a_rejection_is_discarded(stack):
    sent = event("test.graded")
    stack.put(sent)
    letter = letter_of(stack, sent, "--kind", "rejected")
    failed = stack.cli("dlq", "replay", letter["id"], check=False)
    assert failed.returncode == 1 and "severity" in failed.stdout
    assert "1 discarded" in stack.cli("dlq", "discard", letter["id"]).stdout
    assert letter["id"] not in stack.cli("dlq", "list").stdout


def test_apply_adds_a_consumer_without_a_deploy_and_backfill_catches_it_up(stack, receiver, tmp_path):
    before, after = event("test.unrouted"), event("test.unrouted")
    stack.put(before)
    stack.wait_until_ingested()
    stack.write_config(
        routes=[*ROUTES, {"name": "late", "match": {"events": "test.unrouted"}, "to": "newcomer"}],
        consumers=CONSUMERS | {"newcomer": {"type": "webhook", "url": "${RECEIVER_URL}/newcomer"}},
    )
    try:
        assert "route late" in stack.cli("doctor", check=False).stdout
        applied = stack.cli("apply").stdout
        assert "added   consumer newcomer" in applied and "spare queue" in applied
        stack.put(after)
        receiver.wait_for("/newcomer", id=after["id"])
        assert stack.cli_json("backfill", "newcomer", "--since", before["timestamp"], "--yes")["sent"] == 1
        receiver.wait_for("/newcomer", id=before["id"])
    finally:
        stack.write_config(base=BASE_CONFIG)
        rolled_back = stack.cli("apply", "--rollback").stdout
    assert "removed consumer newcomer" in rolled_back


def test_a_paused_consumer_is_drained_when_resumed(stack, receiver):
    stack.cli("pause", "capped")
    sent = event("test.capped")
    stack.put(sent)
    stack.wait_until_ingested()
    assert stack.cli_json("trace", sent["id"])["events"][0]["deliveries"][0]["state"] == "waiting"
    stack.cli("resume", "capped")
    receiver.wait_for("/capped", id=sent["id"], timeout=20)


def test_doctor_sends_a_canary_and_notices_a_disabled_catch_all(stack):
    def findings(*options):
        found = stack.cli_json("doctor", *options, check=False)["checks"]
        return {each["check"]: each["level"] for each in found}

    assert findings().items() >= {"canary": "ok", "rules": "ok", "config": "ok"}.items()
    rule = {"Name": "factbus-catch-all", "EventBusName": stack.names.bus}
    stack.clients["events"].disable_rule(**rule)
    try:
        assert findings("--timeout", "2").items() >= {"canary": "error", "rules": "error"}.items()
    finally:
        stack.clients["events"].enable_rule(**rule)


@pytest.mark.slow
def test_the_demo_goes_as_told(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "factbus", "demo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "All went as told" in done.stdout
