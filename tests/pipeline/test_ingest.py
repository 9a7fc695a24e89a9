"""Every arrival ends as one fact, a duplicate, a conflict or a rejection."""

import json

import pytest

from factbus.aws.table import encode_row
from factbus.delivery.ringing import publish_own
from factbus.domain.delivery import DeliveryKey
from factbus.domain.episodes import Episode, Notice
from factbus.recovery.heartbeat import send_heartbeat
from tests.support.deployed import event
from tests.support.fake_aws import aws_error, cancelled


def outcomes(bus, detail):
    found = bus.stack.facts.under_id(detail["id"], 100)
    return sorted(getattr(each, "outcome", "fact") for each in found)


def test_a_retry_that_restamps_and_respells_its_event_is_a_duplicate(bus, receiver):
    first = event("test.single", {"a": 1, "b": [2.5]})
    bus.put(first, event("test.single", {"b": [2.50], "a": 1.0}, id=first["id"]))
    bus.run(3)
    assert outcomes(bus, first) == ["duplicate", "fact"]
    assert len(receiver.calls("/alpha")) == 1
    assert bus.letters() == []


def test_one_id_from_two_sources_is_two_facts(bus, receiver):
    bus.put(event("test.single", id="1"), event("test.single", id="1", source="other"))
    bus.run(3)
    assert sorted(call.json["source"] for call in receiver.calls("/alpha")) == ["other", "tests"]


def test_events_without_an_id_are_told_apart_by_the_bus(bus, receiver):
    anonymous = {name: value for name, value in event("test.single").items() if name != "id"}
    bus_ids = bus.put(anonymous, anonymous)
    bus.run(3)
    assert sorted(call.json["id"] for call in receiver.calls("/alpha")) == sorted(bus_ids)


def test_numbers_arrive_with_every_digit(bus, receiver):
    numbers = '{"a":0.1,"b":9223372036854775807,"c":0.12345678901234567890123,"d":1.0}'
    bus.put_text("tests", "test.single", json.dumps(event("test.single", "@")).replace('"@"', numbers))
    bus.run()
    assert numbers.encode() in receiver.calls("/alpha")[0].body


def nested(levels):
    return json.loads('{"a":' * levels + "1" + "}" * levels)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"correlation_id": "nope"}, "correlation_id"),
        ({"timestamp": "2027-01-02T12:00:00"}, "offset"),
        ({"surprise": 1}, "surprise"),
        ({"version": 9}, "version"),
        ({"type": "pnig"}, "test.ping"),
        ({"payload": nested(65)}, "64"),
        ({"category": "system", "type": "dead_letter"}, "system events"),
        ({"category": "system", "type": "heartbeat", "source": "factbus"}, "system events"),
        ({"source": "factbus"}, "stack's own"),
    ],
)
def test_an_invalid_event_is_one_rejection_that_says_why_and_spares_its_batch(bus, receiver, change, named):
    bad, good = event("test.single") | change, event("test.single", nested(64))
    bus.put(bad, good)
    bus.run(3)
    [letter] = bus.letters()
    assert letter.kind == "rejected" and named in letter.reason
    assert [message["event_id"] for message in bus.messages(bus.names.dlq())] == [bad["id"]]
    assert json.loads(bus.stack.dead_letters.contents(letter.id).arrival.detail) == bad
    assert [call.json["payload"] for call in receiver.calls("/alpha")] == [good["payload"]]


@pytest.mark.parametrize(("source", "name"), [("someone", "test.single"), ("tests", "test.ping")])
def test_an_entry_that_disagrees_with_its_detail_is_rejected(bus, source, name):
    bus.put_text(source, name, json.dumps(event("test.single")))
    bus.run(3)
    assert [letter.kind for letter in bus.letters()] == ["rejected"]


@pytest.mark.parametrize("detail", ['{"a":' * 5000 + "1" + "}" * 5000, '{"id": "\\ud800"}', "[]", "{}"])
def test_a_detail_that_cannot_be_read_is_one_rejection_that_keeps_its_text(bus, detail):
    bus.put_text("tests", "test.single", detail)
    bus.run(3)
    [letter] = bus.letters()
    assert detail in bus.stack.dead_letters.contents(letter.id).arrival.detail


def test_a_large_conflict_keeps_both_events(bus):
    first = event("test.unrouted", {"text": "".join(map(str, range(120_000)))})
    second = first | {"payload": {"text": first["payload"]["text"][::-1]}}
    bus.put(first)
    bus.run(3)
    bus.put(second)
    bus.run(3)
    [letter] = bus.letters(kind="conflict")
    contents = bus.stack.dead_letters.contents(letter.id)
    assert json.loads(contents.recorded)["payload"] == first["payload"]
    assert json.loads(contents.arrival.detail) == second
    assert outcomes(bus, first) == ["conflict", "fact"]


def test_a_failed_transaction_leaves_nothing_and_the_event_is_recorded_on_redelivery(bus, receiver):
    sent = event("test.ping")
    bus.put(sent)
    bus.lose_messages(bus.names.intake("catch-all"))
    bus.dynamodb.fail("transact_write_items", aws_error("InternalServerError"))
    bus.run()
    assert (bus.rows(), receiver.calls("/alpha")) == ([], [])
    bus.run(2)
    assert outcomes(bus, sent) == ["fact"]
    assert (len(receiver.calls("/alpha")), len(receiver.calls("/beta"))) == (1, 1)


@pytest.mark.parametrize("times", [1, 6])
def test_a_transaction_conflict_is_not_taken_for_a_duplicate(bus, receiver, times):
    bus.put(event("test.single"))
    bus.lose_messages(bus.names.intake("catch-all"))
    bus.dynamodb.fail("transact_write_items", *[cancelled("None", "TransactionConflict")] * times)
    bus.run(2)
    assert len(receiver.calls("/alpha")) == 1


def test_with_powertools_idempotency_turned_off_events_wait_and_are_not_dropped(bus, receiver, monkeypatch):
    bus.put(event("test.single"))
    with monkeypatch.context() as patched, pytest.warns(UserWarning, match="Disabling idempotency"):
        patched.setenv("POWERTOOLS_IDEMPOTENCY_DISABLED", "true")
        bus.run(3)
    bus.run(10)
    assert len(receiver.calls("/alpha")) == 1


def test_the_catch_alls_copies_cost_one_read_and_no_transaction(bus):
    bus.put(*(event("test.unrouted") for _ in range(10)))
    bus.run()
    bus.dynamodb.calls.clear()
    bus.run(3)
    assert (bus.dynamodb.calls["batch_get_item"], bus.dynamodb.calls["transact_write_items"]) == (1, 0)


def test_a_loop_of_causes_is_stopped_at_the_hop_limit(bus):
    cause = event("test.unrouted", id="hop-0")
    bus.put(cause)
    for hop in range(1, 34):
        bus.ingest()
        bus.put(cause | {"id": f"hop-{hop}", "causation_id": f"hop-{hop - 1}"})
    bus.ingest()
    assert [(letter.event_id, "32 hops" in letter.reason) for letter in bus.letters()] == [("hop-33", True)]


def test_facts_are_kept_for_their_categorys_retention(bus):
    ordinary, security = event("test.unrouted"), event("security.finding")
    bus.put(ordinary, security)
    bus.run()
    days = [round((bus.fact(each).expires_at - bus.clock()) / 86400) for each in (ordinary, security)]
    assert days == [30, 90]


def test_a_row_of_a_newer_format_is_refused_and_not_misread(bus):
    sent = event("test.unrouted")
    bus.put(sent)
    bus.run()
    [row] = bus.rows()
    bus.dynamodb.put_item(TableName="facts", Item=row | encode_row({"v": 99}))
    with pytest.raises(Exception, match="upgrade factbus"):
        bus.fact(sent)


def test_the_auditor_gets_one_payload_free_record_of_each_decision(bus, receiver):
    bus.deploy(settings={"audit": "beta"})
    fact, invalid = event("test.ping", {"private": "text-41"}), event("test.graded", {"severity": "text-41"})
    bus.put(fact)
    bus.run(3)
    bus.put(fact, fact | {"payload": {}}, invalid)
    beat = send_heartbeat(bus.stack)
    bus.run(3)
    calls = receiver.calls("/beta", type="routing_decision")
    records = sorted((call.json["payload"]["outcome"], call.json["payload"]["event_id"]) for call in calls)
    assert records == [("conflict", fact["id"]), ("recorded", fact["id"]), ("rejected", invalid["id"])]
    assert not any(b"text-41" in call.body for call in calls)
    assert len(receiver.calls("/beta", type="ping")) == 1
    assert bus.stack.deliveries.get(beat).state == "completed"
    assert bus.stack.deliveries.get(DeliveryKey(bus.fact(fact).key, "beta", audit=True)).state == "completed"


def test_an_alert_takes_the_route_that_was_applied_a_moment_ago(bus, receiver):
    bus.put(event("test.unrouted"))
    bus.run()
    bus.apply(routes=[{"name": "alerts", "match": {"events": "system.dead_letter"}, "to": "alpha"}])
    publish_own(bus.stack, [Notice(Episode("beta", "dead_letters", 1, "one"), bus.clock(), "one").event()])
    bus.run()
    assert [call.json["type"] for call in receiver.calls("/alpha")] == ["dead_letter"]
