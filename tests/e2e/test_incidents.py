"""Incidents on a deployed stack, whose config is that of examples/incidents."""

import shutil
import statistics
import subprocess
import sys
import time
import uuid
from datetime import datetime

import pytest

from factbus.aws.stack import Stack
from factbus.domain.incident import incident_key
from factbus.incidents.queries import count_open, list_incidents, show_incident
from tests.support.deployed import event
from tests.support.example_runs import EXAMPLES, working
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

EXAMPLE = EXAMPLES / "incidents"
TWO_JOBS_A_SECOND = """
import threading, time

_one_at_a_time = threading.Lock()

def investigate(request):
    with _one_at_a_time:
        time.sleep(0.5)
    return {"revision": request.payload["revision"], "summary": "examined"}
"""


@pytest.fixture(scope="module")
def stack(deploy_stack):
    return deploy_stack(base=EXAMPLE / "config")


@pytest.fixture(scope="module")
def store(stack):
    return Stack(stack.clients, stack.manifest)


@pytest.fixture
def name():
    return f"incident {uuid.uuid4()}"


def observed(name, severity):
    return event("incident.observed", {"incident": name, "severity": severity})


def listed(store, name):
    return next((each for each in list_incidents(store) if each["incident"] == name), {})


def test_the_example_investigates_enriches_and_resolves(stack, store):
    home = stack.config_folder.parent
    shutil.copy(EXAMPLE / "responders.py", home)

    def findings(name, last):
        log = home / "findings" / f"{name}.log"
        wait_until(lambda: log.exists() and last in log.read_text(), f"{name}'s findings", timeout=120)
        return log.read_text().splitlines()[-2:]

    with working(stack):
        subprocess.run([sys.executable, EXAMPLE / "monitors.py"], env=stack.env, check=True, timeout=120)
        assert findings("checkout", "revision 2, enricher") == [
            "revision 2, investigator: 2 observed; keep watching",
            "revision 2, enricher: call payments",
        ]
        assert findings("database", "enricher")[0] == "revision 1, investigator: 1 observed; page someone"
    shown = stack.cli_json("incidents", "show", "checkout")
    assert (shown["observations"], shown["severity"], shown["examined_revision"]) == (2, 3, 2)
    assert (shown["request"]["state"], shown["request"]["result"]["revision"]) == ("completed", 2)
    before = count_open(store)
    assert (
        "resolved, at revision 3"
        in stack.cli("incidents", "resolve", "checkout", "--reason", "a\x1b[2J").stdout
    )
    assert "resolved its incident: a\\u001b[2J" in stack.cli("incidents", "show", "checkout").stdout
    states = {each["incident"]: each["state"] for each in stack.cli_json("incidents", "list")}
    assert (states["checkout"], states["database"], count_open(store)) == ("resolved", "open", before - 1)


def test_repeated_input_makes_one_fact_and_conflicting_reuse_fails(stack, store, name):
    seen = observed(name, 2)
    stack.put(*[seen] * 10, *(observed(name, severity) for severity in (1, 4, 3)))
    stack.wait_until_ingested()
    stack.put(observed(name, 5) | {"id": seen["id"]})
    stack.wait_until_ingested()
    incident = listed(store, name)
    assert (incident["observations"], incident["revision"], incident["peak_severity"]) == (4, 4, 4)
    assert len(list(store.facts.with_id(seen["id"]))) == 1
    assert [each["kind"] for each in stack.cli_json("dlq", "list")] == ["conflict"]


def test_a_failed_transaction_leaves_no_partial_incident(stack, store, name):
    """Text in place of a counter makes DynamoDB itself refuse the transaction's last write."""
    counters, seen = store.state_table, observed(name, 3)
    key = {"pk": "incidents", "sk": incident_key(name)[0]}
    sound = counters.get(key) or key | {"open": 0}
    counters.write(counters.putting(key | {"open": "broken"}))
    try:
        stack.put(seen)
        wait_until(lambda: seen["correlation_id"] in stack.logs("ingest"), "ingest to try it")
        assert list(store.facts.with_id(seen["id"])) == []
        assert list(store.facts_table.query("#pk = :pk", {"pk": f"I#{incident_key(name)}"})) == []
    finally:
        counters.write(counters.putting(sound))
    wait_until(lambda: listed(store, name), "the event to come again", timeout=120)
    stack.wait_until_ingested()
    assert (listed(store, name)["observations"], counters.get(key)["open"]) == (1, sound["open"] + 1)


def test_a_storm_is_coalesced_and_a_new_critical_does_not_wait(stack, store, name):
    (stack.config_folder.parent / "responders.py").write_text(TWO_JOBS_A_SECOND)
    names, backlogs, critical_at = [f"{name} {number}" for number in range(5)], [], {}

    def backlog():
        return len(list(store.deliveries.waiting("investigator")))

    def covered(name):
        shown = show_incident(store, name, limit=1)
        return shown["requested_revision"] == shown["observations"] == 240

    with working(stack, "investigator") as log:
        wait_until(lambda: "serving" in log.read_text() and not backlog(), "an idle worker")
        start = time.monotonic()
        for tick in range(240):
            time.sleep(max(0, start + tick / 4 - time.monotonic()))
            stack.put(*(observed(each, 1 + tick % 4) for each in names))
            if tick % 40 == 39:
                critical_at[f"{name} critical {tick}"] = time.time()
                stack.put(observed(f"{name} critical {tick}", 5))
            if tick % 2:
                backlogs.append(backlog())
        seconds = time.monotonic() - start
        wait_until(
            lambda: all(map(covered, names)) and not backlog(), "the last requests", timeout=180, every=0.5
        )

    def times(name):
        return [
            datetime.fromisoformat(e["at"]).timestamp() for e in show_incident(store, name)["timeline"][:2]
        ]

    moments = {each: times(each) for each in critical_at}
    waits = [moments[each][1] - sent for each, sent in critical_at.items()]
    requests = sum(listed(store, each)["requests"] for each in names)
    print(f"{seconds:.0f} s, {requests} requests, a backlog of at most {max(backlogs)}")
    print(f"criticals were requested after {min(waits):.2f} to {max(waits):.2f} s")
    assert 0 < max(backlogs) < 10
    # From when ingest saw it, so that a busy machine's queues do not count. A debounced one waits 2 s.
    assert statistics.median(requested - seen for seen, requested in moments.values()) < 2
