"""New facts of a batch share a transaction, and none of them depends on another."""

from types import SimpleNamespace

import pytest

from tests.support.deployed import event
from tests.support.fake_aws import aws_error, cancelled


def called(receiver, path="/alpha"):
    return sorted(call.json["id"] for call in receiver.calls(path))


def ids(events):
    return sorted(each["id"] for each in events)


def test_ten_new_events_take_one_transaction(bus, receiver):
    bus.put(*(events := [event() for _ in range(10)]))
    bus.run(3)
    assert bus.dynamodb.calls["transact_write_items"] == 1
    assert called(receiver) == called(receiver, "/beta") == ids(events)


def test_a_repeat_and_a_conflict_within_one_batch_are_told_from_the_first(bus, receiver):
    first, other = event("test.single", {"n": 1}), event("test.single")
    bus.put(first, other, first, first | {"payload": {"n": 2}})
    bus.run(3)
    assert called(receiver) == ids([first, other])
    assert bus.fact(first).event.payload == {"n": 1}
    seen = [getattr(each, "outcome", "fact") for each in bus.stack.facts.under_id(first["id"], 10)]
    assert sorted(seen) == ["conflict", "duplicate", "fact"]


def test_identities_that_the_read_missed_cost_their_batch_one_more_transaction(bus, receiver):
    bus.put(repeated := event("test.single"), contested := event("test.single"))
    bus.run(3)
    bus.dynamodb.calls.clear()
    bus.dynamodb.fail("batch_get_item", lambda _: {"Responses": {}})
    events = [event("test.single") for _ in range(3)]
    bus.put(events[0], repeated, contested | {"payload": {"n": 2}}, *events[1:])
    bus.run()
    assert (called(receiver), bus.dynamodb.calls["transact_write_items"]) == (
        ids([repeated, contested, *events]),
        2,
    )
    assert [(each.kind, each.event_id) for each in bus.letters()] == [("conflict", contested["id"])]
    assert [type(each).__name__ for each in bus.stack.facts.under_id(repeated["id"], 9)] == [
        "Fact",
        "Sighting",
    ]


def test_a_known_conflict_is_kept_out_of_the_shared_transaction(bus, receiver):
    bus.put(first := event("test.single"))
    bus.run(3)
    bus.dynamodb.calls.clear()
    bus.put(first | {"payload": {"n": 2}}, event("test.single"), event("test.single"))
    bus.ingest()
    assert ([each.kind for each in bus.letters()], bus.dynamodb.calls["transact_write_items"]) == (
        ["conflict"],
        2,
    )


def test_a_batchs_duplicates_are_noted_in_one_call_and_a_refused_one_comes_again(bus):
    bus.put(*(events := [event("test.unrouted") for _ in range(5)]))
    bus.run(3)
    bus.put(*events)
    bus.lose_messages(bus.names.intake("catch-all"))
    bus.dynamodb.fail("batch_execute_statement", aws_error("InternalServerError"))
    bus.run(3)
    assert [len(bus.stack.facts.under_id(each["id"], 9)) for each in events] == [2] * 5
    assert bus.dynamodb.calls["batch_execute_statement"] == 2


@pytest.mark.parametrize(
    "fault", [cancelled("None", "TransactionConflict"), aws_error("ValidationException")]
)
def test_after_a_shared_transaction_fails_each_fact_is_recorded_by_itself(bus, receiver, fault):
    bus.dynamodb.fail("transact_write_items", fault)
    bus.put(*(events := [event("test.single") for _ in range(3)]))
    bus.run()
    assert (called(receiver), bus.dynamodb.calls["transact_write_items"]) == (ids(events), 4)


def test_facts_whose_shared_answer_was_lost_are_delivered_once(bus, receiver):
    def lost(real):
        real()
        raise aws_error("InternalServerError")

    bus.dynamodb.fail("transact_write_items", lost)
    bus.put(*(events := [event("test.single") for _ in range(3)]))
    bus.run(60, step=30, sweeping=True)
    assert (called(receiver), bus.letters()) == (ids(events), [])


def test_a_wide_fan_out_is_split_at_dynamodbs_limit(bus, receiver):
    consumers = {f"c{n}": {"type": "webhook", "url": f"{receiver.url}/alpha"} for n in range(33)}
    bus.deploy(
        consumers=consumers, routes=[{"name": "r", "match": {"events": "test.ping"}, "to": [*consumers]}]
    )
    bus.pass_time(5)
    bus.put(*(event() for _ in range(4)))
    bus.run()
    assert (len(called(receiver)), bus.dynamodb.calls["transact_write_items"]) == (4 * 33, 2)


def test_rows_that_dynamodb_hands_over_one_at_a_time_are_all_read(bus):
    bus.put(*(events := [event("test.unrouted") for _ in range(10)]))
    bus.run()
    real = bus.dynamodb

    def one_at_a_time(RequestItems):  # noqa: N803 - boto's name
        [(table, asked)] = RequestItems.items()
        response = real.batch_get_item(RequestItems={table: asked | {"Keys": asked["Keys"][:1]}})
        return response | {"UnprocessedKeys": {table: {"Keys": asked["Keys"][1:]}}}

    keys = [bus.fact(each).key for each in events]
    bus.stack.facts_table.client = SimpleNamespace(batch_get_item=one_at_a_time)
    assert sorted(bus.stack.facts.get_many(keys)) == sorted(keys)
