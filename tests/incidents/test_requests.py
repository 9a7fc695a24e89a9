"""Requests to investigate: few, timely, from the stack alone, and to one owner."""

import pytest

from factbus.config import check_folder
from factbus.domain.commands import check_completion, is_expired
from factbus.domain.event import Event
from factbus.incidents.requests import request_overdue
from tests.support.deployed import write_config
from tests.support.fake_aws import aws_error

REQUESTED = "incident.investigation_requested"


def route(name, to, events=REQUESTED, payload=None, **fields):
    return {"name": name, "match": {"events": events, "payload": payload}, "to": to, **fields}


def sweep(bus):
    request_overdue(bus.stack, bus.clock() + 40)
    bus.run()


@pytest.fixture(autouse=True)
def _slow_enough_for_a_busy_machine(bus):
    """The clock also runs by itself, so waits are long beside the time that a test takes."""
    bus.apply(settings={"incidents": {"debounce": 100, "max_wait": 500}})


def test_a_burst_makes_one_request_once_it_is_quiet(bus, outage):
    outage.observe(2)
    bus.run(60, step=60)
    last = outage.observe(3)
    bus.run(60, step=60)
    assert outage.requests == []
    bus.run(900, step=60)
    [request] = outage.requests
    assert request["payload"] == {
        "incident": outage.name,
        "revision": 2,
        "severity": 3,
        "observations": 2,
        "owner": "owner",
        "expires_at": outage.shown()["request"]["expires_at"],
        "completion": {"required": ["revision", "summary"]},
    }
    assert (request["causation_id"], request["correlation_id"]) == (last["id"], last["correlation_id"])
    assert (bus.fact(request).hops, outage.shown()["request"]["state"]) == (1, "completed")
    assert bus.messages(bus.names.chores) == []


def test_a_stream_waits_no_longer_than_the_maximum_and_its_end_is_covered(bus, outage):
    for _ in range(11):
        outage.observe(2)
        bus.run(60, step=60)
    assert outage.requested == [9]
    bus.run(120, step=60)
    assert outage.requested == [9, 11]


def test_each_rise_to_critical_goes_out_at_once_and_staying_critical_does_not(outage):
    for severity in (2, 5, 5):
        outage.observe(severity)
    assert outage.requested == [2]
    outage.tell("downgraded", revision=3, severity=1)
    outage.observe(5)
    outage.tell("resolved", revision=5)
    outage.observe(5)
    assert outage.requested == [2, 5, 7]


def test_a_critical_request_that_fails_is_made_by_a_chore(bus, outage):
    bus.dynamodb.fail("transact_write_items", lambda real: real(), aws_error("InternalServerError"))
    outage.observe(5)
    assert outage.requested == [1]


def test_the_sweep_makes_up_for_a_lost_message(bus, outage):
    outage.observe(2)
    bus.lose_messages(bus.names.chores)
    sweep(bus)
    assert outage.requested == []
    bus.pass_time(101)
    sweep(bus)
    sweep(bus)
    assert outage.requested == [1]
    assert not any(row.get("lane", {}).get("S", "").startswith("I#") for row in bus.rows())


def test_an_observation_that_races_a_request_is_covered_too(bus, outage, overtake):
    outage.observe(2)
    overtake(outage.event(severity=2))
    bus.run(300, step=60)
    assert outage.requested == [2]


def test_observations_cannot_put_an_overdue_request_off(bus, outage):
    outage.observe(2)

    def one_more_lands(real):
        [key] = [{"pk": row["pk"], "sk": row["sk"]} for row in bus.rows() if row["sk"]["S"] == "state"]
        plus_one = {"revision": {"Action": "ADD", "Value": {"N": "1"}}}
        bus.dynamodb.update_item(TableName="facts", Key=key, AttributeUpdates=plus_one)
        return real()

    bus.dynamodb.fail("transact_write_items", one_more_lands, one_more_lands)
    bus.run(501, step=501)
    assert sorted(outage.requested) == [2, 3]


def test_a_resolution_ends_the_wait(bus, outage):
    outage.observe(2)
    outage.tell("resolved", revision=1)
    bus.run(600, step=200)
    assert outage.requested == []


def test_stale_evidence_has_the_incident_examined_again_but_once(bus, outage):
    outage.observe(5)
    outage.tell("downgraded", revision=1, severity=2)
    for _ in range(2):
        outage.tell("evidence", revision=1)
        bus.run(200, step=200)
    assert outage.requested == [1, 2]
    bus.pass_time(3600)
    outage.tell("evidence", revision=1)
    bus.run(200, step=200)
    assert outage.requested == [1, 2, 2]


def test_a_request_goes_to_its_owner_alone(bus, outage, receiver):
    outage.observe(5)
    [request] = outage.requests
    assert receiver.calls("/watcher", id=request["id"]) == []
    [withheld] = bus.fact(request).decision.withheld
    assert (withheld.consumer, withheld.reason) == ("watcher", "a request has one owner, which is owner")


def test_a_filter_chooses_the_owner_and_what_no_route_takes_is_not_requested(bus, outage):
    bus.apply(routes=[route("critical", "owner", payload={"severity": [5]})])
    outage.observe(2)
    bus.run(200, step=200)
    assert outage.has("requests") == (0,)
    outage.observe(5)
    assert outage.requested == [2]


def test_a_producer_cannot_request_an_investigation(bus, outage, receiver):
    outage.observe(1)
    bus.put(outage.event("investigation_requested", revision=1) | {"source": "factbus"})
    outage.tell("investigation_requested", revision=1)
    assert outage.requests == receiver.calls("/watcher", type="investigation_requested") == []


def test_a_request_that_no_one_took_shows_as_expired(bus, outage):
    bus.put(outage.event(severity=5))
    bus.ingest()
    assert outage.shown()["request"]["state"] == "waiting"
    bus.pass_time(3600)
    assert outage.shown()["timeline"][-1]["request"]["state"] == "expired"


def test_an_expired_request_is_not_sent_to_a_webhook_either(bus, outage):
    bus.put(outage.event(severity=5))
    bus.ingest()
    bus.pass_time(3600)
    bus.run()
    assert (outage.requests, outage.shown()["request"]["state"]) == ([], "expired")


def test_only_a_request_expires_or_has_a_contract(bus, outage):
    outage.observe(1)
    outage.observe(5)
    request = Event.parse(outage.requests[0])
    assert [is_expired(request, bus.clock() + ahead) for ahead in (0, 3600)] == [False, True]
    assert check_completion(request, {"revision": 2, "summary": "disk full"}) is None
    assert "return an object with revision, summary" in check_completion(request, None)
    assert "lacks summary" in check_completion(request, {"revision": 2, "summary": ""})
    assert "a later one" in check_completion(request, {"revision": 1, "summary": "old news"})
    other = request.model_copy(update={"category": "test"})
    assert (is_expired(other, bus.clock() + 3600), check_completion(other, None)) == (False, None)


@pytest.mark.parametrize(
    ("routes", "level", "message"),
    [
        ([route("a", ["owner", "watcher"])], "errors", "has one owner"),
        ([route("a", "owner"), route("b", "watcher")], "errors", "owner owns them all"),
        ([route("a", "owner", scrub=["expires_at"])], "errors", "needs a request's expires_at"),
        ([route("a", ["watcher", "owner"], "incident.*")], "warnings", "only watcher gets them"),
        ([route("a", "owner")], "warnings", "a critical one waits 2 s"),
    ],
)
def test_check_wants_one_owner_who_sees_the_whole_request(bus, routes, level, message):
    report = check_folder(write_config(bus.folder, "", bus.folder, routes=routes))
    assert any(message in each.message for each in getattr(report, level))
