"""A real n8n behind a deployed stack, whose registry `factbus n8n import` wrote."""

import json
import time
from collections import Counter
from signal import SIGKILL, SIGTERM

import pytest
import urllib3

from tests.support.deployed import event
from tests.support.n8n_estate import CASES, FLEET, PATIENCE, RESTARTED, Estate
from tests.support.n8n_server import n8n_server
from tests.support.receiver import Answer
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.n8n, pytest.mark.slow, pytest.mark.timeout(1200)]


@pytest.fixture(scope="module")
def n8n(tmp_path_factory):
    with n8n_server(tmp_path_factory.mktemp("n8n")) as running:
        yield running


@pytest.fixture(scope="module")
def estate(n8n, tmp_path_factory, receiver, deploy_stack):
    return Estate(n8n, tmp_path_factory.mktemp("imported"), receiver, deploy_stack)


def test_the_demo_runs_on_this_n8n_and_leaves_nothing_there(n8n):
    before = n8n.workflow_ids()
    told = n8n.run_factbus("demo", "--n8n", n8n.url)
    assert "All went as told" in told and "failed at the node" in told
    assert n8n.workflow_ids() == before


def test_32_imported_workflows_each_receive_their_events(estate):
    assert len(FLEET) == 32
    assert {each["name"] for each in estate.imported if each["change"] == "added"} >= set(FLEET)
    sent = {}
    for name in FLEET:  # in turn, or the emulator starts a cold process for each
        sent[name] = estate.send(name)
        estate.wait_for_call(sent[name], name)
    for name, detail in sent.items():
        assert estate.ended(detail, name).state == "completed"
        assert estate.event_ids(name, status="success") == [detail["id"]]


@pytest.fixture(scope="module")
def case_events(estate):
    return {name: estate.send(name) for name in CASES}


@pytest.mark.parametrize(
    ("name", "state", "attempts", "runs", "told"),
    [
        ("immediate", "unconfirmed", 1, 1, "executionId"),
        ("early-custom-body", "unconfirmed", 1, 1, "executionId"),
        ("all-filtered", "completed", 1, 1, "nothing to return"),
        ("respond-skipped", "completed", 1, 1, "HTTP 200"),
        ("no-content", "completed", 1, 1, "HTTP 204"),
        ("declining", "unconfirmed", 1, 0, "Only Run If"),
        ("forgetful", "unconfirmed", 1, 0, "save its executions"),
        ("slower-than-timeout", "completed", 1, 1, "succeeded"),
        ("node-fails", "dead", 2, 2, "the workflow failed"),
        ("unpublished", "dead", 1, 0, "publish the workflow"),
        ("wrong-method", "dead", 1, 0, "HTTP Method to POST"),
        ("wrong-auth", "dead", 1, 0, "Header Auth"),
        ("wrong-prefix", "dead", 1, 0, "Production URL"),
        ("test-url", "dead", 1, 0, "/webhook-test/"),
        ("wrong-key", "dead", 1, 1, "signature"),
        ("unused-respond", "dead", 1, None, "Respond to Webhook"),
    ],
)
def test_each_answer_of_n8n_is_read_rightly(estate, case_events, name, state, attempts, runs, told):
    delivery = estate.ended(case_events[name], name)
    assert (delivery.state, delivery.attempts) == (state, attempts), delivery.steps
    assert told in delivery.steps[-1].detail
    assert runs in (None, len(estate.n8n.executions(estate.ids[name])))


def test_a_workflow_that_acknowledges_and_then_fails_ends_in_the_dlq(estate):
    delivery = estate.ended(estate.send("fails-later"), "fails-later")
    assert [step.what for step in delivery.steps] == ["acknowledged", "failed"] * 2
    assert delivery.delivered_at and delivery.processed_at and not delivery.completed_at
    [letter] = wait_until(lambda: estate.stack.cli_json("dlq", "list", "--consumer", "fails-later"))
    assert letter["reason"] == f"execution {delivery.execution_id} failed at the node Break"
    listed = estate.listed("fails-later")
    assert (listed["failure_rate"], listed["last_status"], listed["events"]) == (
        1,
        "dead",
        ["to.fails-later"],
    )


def test_a_report_by_delivery_key_completes_an_acknowledged_delivery(estate):
    detail = estate.send("reporting")
    estate.wait_for_call(detail, "reporting")
    key = estate.delivery(detail, "reporting").key
    assert estate.stack.cli_json("report", key, "completed", "--result", "[1]")["state"] == "completed"


def test_a_result_travels_on_as_an_outcome_without_the_token(estate, receiver):
    def outcomes():
        """Sends one more each time, as the route takes a moment to be in force."""
        assert estate.ended(estate.send("echoing", {"kept": 1, "secret": "hidden"}), "echoing").completed_at
        return receiver.calls("/outcomes", type="delivery_completed")

    with estate.routing_outcomes():
        call = wait_until(outcomes, "an outcome", PATIENCE)[0]
    result = call.json["payload"]["result"]
    assert call.json["correlation_id"] == result["body"]["correlation_id"]
    assert result["body"]["payload"] == {"kept": 1}
    assert result["headers"]["x-token"] == result["headers"]["webhook-signature"] == "[secret]"


def test_the_shipped_receiver_takes_a_signed_event_of_any_text(estate):
    payload = {"text": "naïve ☃ \u2028 {{ 1 + 1 }} \U0001f600", "big": 10**25}
    delivery = estate.ended(estate.send("factbus-receiver", payload), "factbus-receiver")
    assert [step.what for step in delivery.steps] == ["acknowledged", "completed"]
    unsigned = urllib3.request("POST", f"{estate.n8n.url}/webhook/factbus-receiver", json={})
    assert unsigned.status == 401


def test_the_shipped_publisher_names_its_cause(estate, receiver):
    detail = estate.send("factbus-publisher")
    assert estate.ended(detail, "factbus-publisher").state == "completed"
    [call] = receiver.wait_for("/outcomes", timeout=PATIENCE, causation_id=detail["id"], category="external")
    assert (call.json["correlation_id"], call.json["source"]) == (detail["correlation_id"], "n8n")


def test_doctor_finds_what_is_wrong_and_triggers_nothing(estate):
    before = [len(estate.n8n.executions(estate.ids[name])) for name in FLEET]
    checks = estate.stack.cli_json("doctor", "--timeout", 60, check=False)["checks"]
    errors = {
        each["message"].split(":")[0] for each in checks if (each["check"], each["level"]) == ("n8n", "error")
    }
    assert errors == {
        "unpublished",
        "wrong-method",
        "test-url",
        "keyless-unpublished",
        "keyless-wrong-method",
    }
    assert [len(estate.n8n.executions(estate.ids[name])) for name in FLEET] == before


def test_a_scheduled_workflow_gets_its_health_from_its_executions(estate):
    estate.stack.write_config(consumers=estate.consumers)
    estate.stack.cli("apply")
    ticking = estate.ids["ticking"]
    estate.n8n.api("POST", f"workflows/{ticking}/activate", {})
    wait_until(lambda: len(estate.n8n.executions(ticking)) >= 2, "two runs", PATIENCE)
    estate.n8n.api("POST", f"workflows/{ticking}/deactivate", {})

    def all_counted():
        estate.stack.sweep()
        [figures] = [
            each
            for each in estate.stack.cli_json("status", check=False)["consumers"]
            if each["name"] == "ticking"
        ]
        return figures["failed"] == len(estate.n8n.executions(ticking))

    wait_until(all_counted, "each run to be counted once")
    assert all_counted()
    listed = estate.listed("ticking")
    assert (listed["trigger"], listed["failure_rate"]) == ("schedule", 1)


def test_a_workflow_migrates_by_shadow_parity_and_one_apply(estate, tmp_path):
    def parity(*options):
        done = estate.stack.cli(
            "parity", "migrating", "--match", "run", "--tolerance", "5m", "--json", *options, check=False
        )
        return done.returncode, json.loads(done.stdout)

    def trigger_directly(run):
        assert (
            urllib3.request(
                "POST", f"{estate.n8n.url}/webhook/migrating", json={"run": run}, timeout=60
            ).status
            == 200
        )

    def shadow(run):
        assert estate.ended(estate.send("migrating", {"run": run}), "migrating").state == "shadowed"

    assert parity()[0] == 1
    trigger_directly(1), trigger_directly(2), shadow(1)
    code, found = parity()
    assert (code, [(d["only_in"], d["values"]) for d in found["differences"]]) == (
        1,
        [("direct", {"run": 2})],
    )
    shadow(2)
    assert parity()[0] == 0
    (log := tmp_path / "direct.jsonl").write_text(json.dumps({"timestamp": time.time(), "run": 1}))
    assert [each["only_in"] for each in parity("--log", log)[1]["differences"]] == ["shadow"]
    assert len(estate.n8n.executions(estate.ids["migrating"])) == 2

    registry = estate.stack.config_folder / "workflow-registry.yaml"
    registry.write_text(registry.read_text().replace("mode: shadow", "mode: live"))
    estate.stack.cli("apply")
    wait_until(
        lambda: estate.ended(estate.send("migrating"), "migrating").state == "completed", "the cutover"
    )


def test_a_burst_of_1000_keeps_to_max_in_flight(estate, receiver):
    with urllib3.PoolManager(maxsize=32) as pool:

        def pass_on(call):
            reply = pool.request("POST", estate.n8n.url + call.path, body=call.body, headers=call.headers)
            return Answer(reply.status, reply.data)

        receiver.answer("/webhook/burst", pass_on)
        sent = [event("to.burst") for _ in range(1000)]
        estate.stack.put(*sent)
        assert estate.states(sent, "burst") == {"completed": 1000}
    assert 2 <= receiver.most_at_once["/webhook/burst"] <= 6
    assert len(estate.n8n.executions(estate.ids["burst"], status="success")) == 1000


@pytest.fixture(scope="module")
def sent_through_restarts(estate):
    """Each of the 500 goes to one workflow by the relay, and to another by a worker."""
    n8n, sent = estate.n8n, [event("to.restarts") for _ in range(500)]
    with estate.worker():
        for at, signal in enumerate((SIGTERM, SIGKILL, SIGTERM)):
            # Or one could be through these before the other begins, and no moment would interrupt both.
            wait_until(lambda: not any(map(estate.is_held, RESTARTED)), "the circuits to close", PATIENCE)
            estate.stack.put(*sent[at * 150 :][:100])
            wait_until(lambda: estate.have_just_started(RESTARTED), "work to interrupt", PATIENCE)
            n8n.stop(signal)
            # The default engine, which the other tests use, takes three times as long over each execution.
            n8n.start(wait=False, N8N_EXPRESSION_ENGINE="legacy")
            estate.stack.put(*sent[at * 150 + 100 :][:50])
            n8n.wait_until_ready()
        estate.stack.put(*sent[450:])
        return sent, {name: estate.states(sent, name) for name in RESTARTED}


@pytest.mark.parametrize("name", RESTARTED)
def test_500_events_outlast_three_restarts_one_by_sigkill(estate, sent_through_restarts, name):
    sent, states = sent_through_restarts
    assert states[name] == {"completed": 500}
    succeeded = Counter(estate.event_ids(name, status="success"))
    assert succeeded.keys() == {each["id"] for each in sent}
    assert estate.n8n.executions(estate.ids[name], status="crashed"), "the kill interrupted nothing"
    assert max(succeeded.values()) == 1
