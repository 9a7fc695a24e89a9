"""A whole worker: parallel keys, its cap, stopping, and what it chooses to serve."""

import threading

import pytest

from factbus.aws.presence import Presence
from factbus.errors import FactbusError
from factbus.worker.duties import find_duties
from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.waiting import wait_until


def put(bus, *details):
    for detail in details:  # one by one, since ingest keeps no order within a batch
        bus.put(detail)
        bus.ingest()
    return details


def states(bus, details, name="scout"):
    return [bus.delivery(each, name).state for each in details]


def test_different_keys_run_side_by_side_up_to_max_in_flight(bus, agent, running):
    gate, inside, most = threading.Event(), [], []

    def handler(each):
        inside.append(each.id)
        most.append(len(inside))
        gate.wait(30)
        inside.remove(each.id)

    details, scout = put(bus, *(event() for _ in range(7))), agent(handler)
    with running(scout.duty):
        wait_until(lambda: len(inside) == 3)
        assert bus.stack.queues.depth(scout.queue) == (4, 3)
        gate.set()
        wait_until(lambda: states(bus, details) == ["completed"] * 7)
    assert max(most) == 3


def test_a_stop_finishes_the_work_in_hand_and_hands_back_the_rest(bus, agent, running):
    gate = threading.Event()
    scout = agent(lambda _: gate.wait(30))
    details = put(bus, event(conversation_id="c"), event(conversation_id="c"))
    with running(scout.duty) as worker:
        wait_until(lambda: scout.seen)
        worker.stop()
        worker.thread.join(0.3)
        assert worker.thread.is_alive()
        gate.set()
    assert states(bus, details) == ["completed", "waiting"]
    assert bus.stack.queues.depth(scout.queue) == (1, 0)


def test_a_worker_says_that_it_is_there(bus, agent, running):
    presence = Presence(bus.stack.state_table)
    with running(agent().duty):
        seen = wait_until(lambda: presence.last_seen(["scout", "scribe"]))
    assert seen == {"scout": pytest.approx(bus.clock(), abs=30)}


def test_calls_that_never_return_keep_their_places_and_then_end_the_worker(bus, agent, running):
    gate = threading.Event()
    scout = agent(lambda _: gate.wait(30) and 1 / 0, timeout_seconds=0.05)
    put(bus, *(event() for _ in range(5)))
    with running(scout.duty) as worker:
        wait_until(lambda: len(scout.seen) == 3)
        wait_until(lambda: bus.pass_time(300) or worker.failures)
    gate.set()
    assert len(scout.seen) == 3
    assert "scout's calls timed out and never returned" in str(worker.failures[0])


def test_a_worker_outlasts_an_outage_of_its_queue(bus, agent, running):
    details = put(bus, event())
    bus.sqs.fail("receive_message", aws_error("ServiceUnavailable"))
    with running(agent().duty):
        wait_until(lambda: states(bus, details) == ["completed"])


def test_an_agent_that_is_not_deployed_is_told_at_once(bus, agent, running):
    with running(agent().duty._replace(name="newcomer")) as worker:
        wait_until(lambda: worker.failures)
    assert "no worker's queue for newcomer: deploy" in str(worker.failures[0])


def via_worker(receiver, path):
    consumers = {"hook": {"type": "webhook", "url": f"{receiver.url}/{path}", "via": "worker"}}
    return {"consumers": consumers, "routes": [{"name": "r", "match": {"events": "test.*"}, "to": "hook"}]}


def test_a_call_via_worker_is_signed_and_goes_to_the_url_that_was_last_applied(bus, receiver, running):
    bus.deploy(**via_worker(receiver, "old"))
    bus.restart_functions()
    with running(*find_duties(bus.new_stack(), bus.folder, bus.config())):
        [first] = put(bus, event())
        [call] = receiver.wait_for("/old")
        bus.apply(**via_worker(receiver, "new"))
        bus.pass_time(3)
        [second] = put(bus, event())
        wait_until(lambda: states(bus, [first, second], "hook") == ["completed"] * 2)
    assert call.headers["webhook-id"] == str(bus.key(first, "hook"))
    assert call.headers["webhook-signature"].startswith("v1,")
    assert [each.json["id"] for each in receiver.calls("/new")] == [second["id"]]


@pytest.fixture
def project(bus, receiver, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # so that what the loader adds to the path is undone
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "served_here.py").write_text("def handle(event): pass")
    own = {"type": "agent", "registry": "crew", "handler": "served_here:handle", "code": "../agents"}
    sections = via_worker(receiver, "hook")
    sections["consumers"] |= {
        "local": own,
        "elsewhere": {"type": "agent", "registry": "crew"},
        "serverless": {**own, "runs_on": "lambda"},
        "pushed": {"type": "webhook", "url": receiver.url},
    }
    bus.deploy(**sections)
    return lambda *names: find_duties(bus.new_stack(), bus.folder, bus.config(), names)


def test_one_worker_serves_all_that_can_run_on_its_machine(project):
    assert [duty.name for duty in project()] == ["hook", "local"]
    assert [duty.name for duty in project("local", "local")] == ["local"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("elsewhere", "it has no `handler`"),
        ("serverless", "runs as a Lambda"),
        ("pushed", "set `via: worker`"),
        ("locla", "local"),
    ],
)
def test_naming_what_cannot_run_here_says_why(project, name, reason):
    with pytest.raises(FactbusError, match=reason):
        project(name)
