"""Today's code takes over what each release has stored. write_state.py says what that holds."""

import json
from importlib.metadata import version

import pytest

from factbus.domain import limits
from factbus.domain.config import Config
from factbus.domain.dead_letter import CLOSED_STATUSES
from factbus.incidents.queries import show_incident
from factbus.operations.apply import apply_config
from factbus.operations.consumers import resume
from factbus.operations.replay import replay
from factbus.operations.trace import trace
from factbus.producing.backlog import all_spools
from factbus.producing.dispatch import Dispatcher
from factbus.producing.drain import Drain
from factbus.worker.agent import agent_duty
from factbus.worker.desk import Desk
from tests.support.deployed import event
from tests.support.in_process import in_process
from tests.support.receiver import Receiver
from tests.upgrade.stored_state import STATES, read, restore
from tests.upgrade.write_state import write_state

LARGE = {"filler": "x" * limits.INLINE_PAYLOAD_BYTES}


@pytest.fixture(params=sorted(path.stem for path in STATES.glob("*.json")))
def release(request):
    return request.param


@pytest.fixture
def state(release):
    return read(STATES / f"{release}.json")


@pytest.fixture
def bus(state, moto_endpoints, monkeypatch, tmp_path):
    monkeypatch.setenv("FACTBUS_SPOOL", str(tmp_path / "spool"))
    with Receiver() as receiver, in_process(tmp_path / "config", receiver) as bus:
        restore(state, bus, tmp_path / "spool")
        edit_config(bus, state["receiver"], receiver.url)
        yield bus


def edit_config(bus, old, new):
    stored = bus.stack.live_config.get(fresh=True).config.to_json()
    assert old in stored
    apply_config(bus.stack, Config.model_validate_json(stored.replace(old, new)))


def received(bus, consumer):
    calls = [call.json for call in bus.receiver.calls(f"/{consumer}")]
    assert len({each["id"] for each in calls}) == len(calls)
    return {each["id"]: each["payload"] for each in calls}


def test_this_release_has_a_stored_state():
    assert (STATES / f"{version('factbus')}.json").exists(), "run `python -m tests.upgrade.write_state`"


def test_every_row_message_and_spool_file_carries_its_format(moto_endpoints, tmp_path):
    write_state(tmp_path / "today.json")
    state = read(tmp_path / "today.json")
    rows = [int(row["v"]["N"]) for rows in state["tables"].values() for row in rows]
    own = [held for name, held in state["queues"].items() if "intake" not in name or "private" in name]
    texts = [*(each["body"] for held in own for each in held), *state["spool"].values()]
    assert len({*rows, *(json.loads(text)["v"] for text in texts)}) == 1


def test_its_history_can_be_read(bus):
    [done] = trace(bus.stack, "done")["events"]
    [dead] = done["caused"]
    assert sorted(each["outcome"] for each in done["repeats"]) == ["conflict", "duplicate"]
    assert [(each["consumer"], each["state"]) for each in (*done["deliveries"], *dead["deliveries"])] == [
        ("alpha", "completed"),
        ("failing", "dead"),
    ]
    assert show_incident(bus.stack, "checkout")["severity"] == 2
    assert bus.stack.facts.whole_event(bus.fact({"source": "tests", "id": "paused"})).payload == LARGE


def test_its_facts_still_tell_a_repeat_from_a_conflict(bus):
    bus.put(event("test.single", {"n": 1.0}, id="done"), event("test.single", {"n": 0}, id="done"))
    bus.run(3)
    assert "done" not in received(bus, "alpha")
    assert len(bus.letters(kind="conflict")) == 2


def test_what_was_queued_is_delivered_once_and_scrubbed(bus, release):
    expected = {"rung": {"n": 4}, "rung-large": LARGE, "arriving": {"n": 6}}
    if release != "0.1.0":  # in which a message holds one doorbell
        expected["rung-in-the-same-message"] = {"n": 8}
    bus.run(3)
    assert received(bus, "alpha") == expected
    assert sorted(each.event_id for each in bus.letters(kind="exhausted")) == ["dead", "dying"]


def test_a_worker_takes_what_waited_for_it(bus):
    seen, agent = [], bus.stack.live_config.get().config.consumers["scout"]
    desk = Desk(bus.stack, agent_duty("scout", agent, seen.append), 30)
    [chain] = desk.sort(bus.stack.queues.receive(bus.queue_of("scout"), hide_for=30))[0]
    desk.work_off(chain, lambda: True)
    assert [each.payload for each in seen] == [{"n": 5}]
    assert bus.delivery(seen[0].detail(), "scout").state == "completed"


def test_a_paused_consumer_stays_paused_and_gets_its_backlog_when_resumed(bus):
    bus.run(60, step=30, sweeping=True)
    assert received(bus, "beta") == {}
    resume(bus.stack, "beta")
    bus.run(3)
    assert received(bus, "beta") == {"paused": LARGE}


def test_its_dead_letters_are_replayed_and_leave_their_queue(bus):
    letters = bus.letters()
    edit_config(bus, '"low"', '"high"')
    assert [each.detail for each in replay(bus.stack, letters, as_new=True) if each.outcome == "failed"] == []
    bus.run(3)
    [call] = bus.receiver.calls("/failing")
    assert call.json["payload"] == {"n": 3}
    assert call.headers["webhook-id"] in {each.id for each in letters}
    payloads = list(received(bus, "alpha").values())
    assert {"n": 2} in payloads and {"severity": "high"} in payloads
    closed = bus.letters(statuses=CLOSED_STATUSES)
    assert sorted(each.kind for each in closed) == ["conflict", "exhausted", "rejected"]
    assert [each["event_id"] for each in bus.messages(bus.names.dlq())] == ["dying"]


def test_its_spool_is_sent(bus):
    [spool] = all_spools()
    assert Drain(spool, Dispatcher("dev", bus.clients)).send_due() == 1
    bus.run(3)
    assert received(bus, "alpha")["spooled"] == {"n": 7}
