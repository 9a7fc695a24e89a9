"""examples/conductor, on a deployed stack and with real workers."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from tests.support.deployed import event
from tests.support.example_runs import EXAMPLES, working
from tests.support.receiver import Answer
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

EXAMPLE = EXAMPLES / "conductor"


@pytest.fixture(scope="module")
def stack(deploy_stack, tmp_path_factory):
    registry = (EXAMPLE / "config" / "workflow-registry.yaml").read_text()
    registry = registry.replace(
        "${REVIEW_URL:-http://127.0.0.1:5678/webhook/review}", "${RECEIVER_URL}/review"
    )
    running = deploy_stack(base=EXAMPLE / "config", consumers=registry.partition("consumers:")[2])
    for name in ("conductor.py", "gate.sh"):
        shutil.copy(EXAMPLE / name, running.config_folder.parent)
    running.env |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{running.env['PATH']}",
        "FACTBUS_SPOOL": str(tmp_path_factory.mktemp("spool")),
    }
    return running


@pytest.fixture
def state_file(stack):
    path = stack.config_folder.parent / "conductor-state.json"
    path.write_text('{"notes": "mine"}')
    return path


def settled(stack, state_file, timeline):
    """The state, once its timeline is this long and the gate that the action ran has come back."""

    def read():
        state = json.loads(state_file.read_text())
        return (
            state
            if len(state.get("timeline", ())) >= timeline and "tests" in state.get("gates", ())
            else None
        )

    wait_until(read, "the state file to fill", timeout=120)
    stack.wait_until_ingested()
    return read()


def test_one_correlation_goes_from_a_hook_through_a_workflows_result_into_the_state(
    stack, receiver, state_file
):
    receiver.answer("/review", Answer(body={"verdict": "approved", "cost_usd": 0.25}))
    hook = {"hook_event_name": "SubagentStop", "session_id": str(uuid.uuid4()), "agent_type": "coder"}
    with working(stack):
        stack.cli("hook", "claude-code", input=json.dumps(hook))
        state = settled(stack, state_file, timeline=2)
    [sent] = [call.json for call in receiver.calls("/review", source="claude-code")]
    correlation_id = sent["correlation_id"]
    [review] = [entry for entry in state["timeline"] if entry["consumer"] == "review"]
    assert (review["correlation_id"], review["result"]["verdict"]) == (correlation_id, "approved")
    assert state["gates"]["tests"] == {
        "verdict": "gate_pass",
        "caused_by": sent["id"],
        "correlation_id": correlation_id,
    }
    assert (state["agents"], state["cost_usd"], state["notes"]) == (
        {"coder": {"status": "complete"}},
        0.25,
        "mine",
    )
    assert len(state["timeline"]) == 2


def test_the_conductor_hears_its_own_events_and_a_retried_workflow_costs_once(stack, receiver, state_file):
    receiver.answer("/review", Answer(503, headers={"Retry-After": "1"}), Answer(body={"cost_usd": 0.2}))
    with working(stack):
        script = [sys.executable, state_file.with_name("conductor.py")]
        subprocess.run(script, env=stack.env, check=True, timeout=120)
        state = settled(stack, state_file, timeline=2)
    assert len(receiver.calls("/review", source="conductor")) == 2
    assert (state["phase"], state["cost_usd"], set(state["gates"])) == ("building", 0.3, {"plan", "tests"})
    assert state["agents"] == {"builder": {"status": "complete"}}


def test_two_workers_and_an_outside_writer_lose_no_update_in_a_thousand(stack, state_file):
    operations = [{"increment": "count"}, {"append": "seen", "value": "{{payload.agent}}", "keep": 2000}]
    declared = {"conductors": {"conductor": {"state_file": str(state_file), "operations": operations}}}
    machine, locked = stack.config_folder / "machine.yaml", runpy.run_path(EXAMPLE / "conductor.py")["state"]
    before, outside = machine.read_text(), 0

    def write_and_look():
        nonlocal outside
        with locked(state_file) as values:
            values["count"] = values.get("count", 0) + 1
        outside += 1
        return outside >= 1000 and len(values.get("seen", ())) >= 1000

    machine.write_text(json.dumps(declared))
    try:
        with working(stack) as first, working(stack) as second:
            stack.put(*(event("agent.dispatch", {"agent": number}) for number in range(1000)))
            for _ in range(15_000):
                if write_and_look():
                    break
                time.sleep(0.02)
    finally:
        machine.write_text(before)
    state = json.loads(state_file.read_text())
    assert (sorted(state["seen"]), state["count"]) == (list(range(1000)), 1000 + outside)
    assert all("completed" in log.read_text() for log in (first, second))
