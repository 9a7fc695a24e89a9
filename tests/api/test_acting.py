"""What the API changes."""

from factbus.api.replaying import MOST_IDS, WORK_SECONDS
from tests.support.deployed import event


def outcomes(answer):
    return [each["outcome"] for each in answer["results"]]


def test_a_replay_is_delivered_once_however_often_it_is_asked_for(bus, api, letter):
    assert outcomes(api.post("dead-letters/replay", ids=[letter, letter])) == ["retrying"]
    assert outcomes(api.post("dead-letters/replay", ids=[letter])) == ["skipped"]
    bus.run(3)
    assert len(bus.receiver.calls("/failing")) == 3
    assert api.get(f"dead-letters/{letter}", event="false")["status"] == "replayed"
    assert api.get("dead-letters")["dead_letters"] == []


def test_a_replay_that_runs_out_of_time_hands_back_the_rest_the_oldest_first(bus, api):
    details = [event("test.undeclared") for _ in range(23)]
    for detail in details:
        bus.put(detail)
        bus.run(3)
    ids = [each["id"] for each in api.get("dead-letters")["dead_letters"]]
    bus.deploy(
        taxonomy={"test": {"types": {"undeclared": {"schemas": {1: {"type": "object"}}}}}},
        routes=[{"name": "mended", "match": {"events": ["test.*"]}, "to": ["alpha"]}],
    )
    bus.dynamodb.fail("update_item", lambda call: bus.pass_time(WORK_SECONDS) or call())
    first = api.post("dead-letters/replay", ids=ids)
    assert [each["id"] for each in first["results"]] + first["remaining"] == ids[::-1]
    assert len(first["remaining"]) == 13
    second = api.post("dead-letters/replay", ids=first["remaining"])
    assert (outcomes(first) + outcomes(second), second["remaining"]) == (["replayed"] * 23, [])
    bus.run(3)
    assert sorted(call.json["id"] for call in bus.receiver.calls("/alpha")) == sorted(
        d["id"] for d in details
    )


def test_a_dry_run_and_a_bad_request_change_nothing(api, letter):
    assert outcomes(api.post("dead-letters/replay", ids=[letter], dry_run=True)) == ["would replay"]
    assert "dryrun" in api.post("dead-letters/replay", expect=422, ids=[letter], dryrun=True)["error"]
    assert "'nope'" in api.post("dead-letters/discard", expect=404, ids=[letter, "nope"])["error"]
    assert "ids" in api.post("dead-letters/discard", expect=422)["error"]
    assert "10000" in api.post("dead-letters/discard", expect=422, ids=[letter] * (MOST_IDS + 1))["error"]
    for body in (b"{", b"", b"\xff"):
        headers = {"Content-Type": "application/json"}
        assert api.request("POST", "/api/dead-letters/discard", body, headers).status == 422
    assert api.get(f"dead-letters/{letter}")["status"] == "pending"


def test_a_discarded_letter_leaves_the_open_list_and_can_still_be_read(api, letter):
    assert outcomes(api.post("dead-letters/discard", ids=[letter])) == ["discarded"]
    assert api.get("dead-letters", consumer="failing")["dead_letters"] == []
    assert [each["id"] for each in api.get("dead-letters", status="discarded")["dead_letters"]] == [letter]


def test_a_paused_consumer_gets_its_events_once_it_is_resumed(bus, api):
    api.post("consumers/alpha/pause")
    bus.put(event("test.single"))
    bus.run(5)
    assert bus.receiver.calls("/alpha") == []
    api.post("consumers/alpha/resume")
    bus.run(5)
    assert len(bus.receiver.calls("/alpha")) == 1
    assert "alpha" in api.post("consumers/alpah/pause", expect=404)["error"]
