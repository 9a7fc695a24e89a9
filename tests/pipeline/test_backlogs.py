"""Ingest takes larger batches from a backlog, and loses nothing by it."""

import pytest

from factbus.ingest.intake import Intake
from tests.support.deployed import event
from tests.support.fake_aws import aws_error


@pytest.fixture
def intake(bus):
    """Puts events, lets them wait, and gives ingest the first ten. Returns them, and what is left queued."""
    queue = bus.names.intake("normal")

    def run(count, *, waited=1, payload=None, seconds_left=30, name="test.unrouted", **options):
        bus.put(*(events := [event(name, payload) for _ in range(count)]))
        for message in bus.sqs_messages(queue):
            message.sent_at -= waited
        batch = bus.stack.queues.receive(queue, hide_for=180)
        again = Intake(bus.new_stack(), **options).handle(batch, bus.clock() + seconds_left)
        assert again.keys() <= {each.id for each in batch}  # Lambda fails a batch that names any other
        bus.stack.queues.delete([each for each in batch if each.id not in again])
        return events, len(bus.messages(queue))

    return run


def test_a_backlog_is_taken_a_hundred_at_a_time(bus, intake):
    events, left = intake(105)
    assert (left, all(map(bus.fact, events[:100:9]))) == (5, True)
    assert (bus.dynamodb.calls["batch_get_item"], bus.dynamodb.calls["transact_write_items"]) == (1, 1)


def test_a_deploy_can_set_a_smaller_batch(intake):
    assert intake(40, largest_batch=25)[1] == 15


def test_events_that_have_not_waited_are_not_held_up_by_a_look_for_more(bus, intake):
    assert (intake(20, waited=-60)[1], bus.sqs.calls["receive_message"]) == (10, 1)


def test_large_events_are_taken_ten_at_a_time(intake):
    assert intake(20, payload={"text": "x" * 20_000})[1] == 10


@pytest.mark.parametrize("call", ["receive_message", "delete_message_batch"])
def test_a_failure_of_sqs_only_brings_messages_again(bus, intake, receiver, call):
    bus.sqs.fail(call, *[lambda real: real()] * (call == "receive_message"), aws_error("InternalError"))
    events, _ = intake(45, name="test.single")
    bus.lose_messages(bus.names.intake("catch-all"))
    bus.run(60, step=60)
    assert sorted(call.json["id"] for call in receiver.calls("/alpha")) == sorted(e["id"] for e in events)
    assert bus.messages(bus.names.intake("normal")) == []


def test_those_that_were_not_recorded_stay_queued(bus, intake):
    bus.dynamodb.fail("transact_write_items", *[aws_error("InternalServerError")] * 4)
    events, left = intake(30)
    assert left == [bus.fact(each) for each in events].count(None) == 3


def test_none_is_begun_by_itself_once_time_is_short(bus, intake):
    bus.dynamodb.fail("transact_write_items", aws_error("InternalServerError"))
    assert (intake(30, seconds_left=5)[1], bus.dynamodb.calls["transact_write_items"]) == (30, 1)
