"""A push consumer's doorbells share messages, and each delivery still goes its own way."""

import pytest
from msgspec.structs import replace

from factbus.delivery.hearing import hear, put_back
from factbus.delivery.relay import Relay
from factbus.delivery.webhook import WebhookCaller
from factbus.domain.answer import Answer
from tests.support.deployed import event
from tests.support.fake_aws import aws_error


def backlog(bus, count, payload=None, name="test.single"):
    """Ingested as one batch."""
    bus.put(*(events := [event(name, payload) for _ in range(count)]))
    bus.lose_messages(bus.names.intake("catch-all"))
    bus.pass_time(1)
    bus.ingest()
    return events


def take(bus):
    return bus.stack.queues.receive(bus.queue_of("alpha"), hide_for=1000)


def states(bus, events):
    return [(each.state, each.attempts) for each in (bus.delivery(sent, "alpha") for sent in events)]


def test_up_to_ten_share_a_message(bus, receiver):
    events = backlog(bus, 25)
    assert bus.doorbells(bus.queue_of("alpha")) == [10, 10, 5]
    bus.run()
    assert sorted(call.json["id"] for call in receiver.calls("/alpha")) == sorted(e["id"] for e in events)


def test_those_of_one_batch_share_though_it_takes_several_transactions(bus):
    backlog(bus, 100, name="test.ping")  # with two consumers, 33 fit a transaction
    assert bus.dynamodb.calls["transact_write_items"] == 4
    assert bus.doorbells(bus.queue_of("alpha")) == [10] * 10


def test_events_that_grow_when_escaped_still_fit_their_messages(bus, receiver):
    text = "\uffff" * 30_000
    backlog(bus, 10, {"text": text})
    assert bus.doorbells(bus.queue_of("alpha")) == [5, 5]
    bus.run()
    assert [call.json["payload"]["text"] for call in receiver.calls("/alpha")] == [text] * 10


def test_one_that_fails_comes_again_alone_and_its_lease_takes_one_write(bus, receiver):
    events = backlog(bus, 5)
    receiver.answer("/alpha", lambda call: 500 if call.json["id"] == events[2]["id"] else 200)
    bus.run()
    assert bus.doorbells(bus.queue_of("alpha")) == [1]
    receiver.answer("/alpha", 200)
    bus.dynamodb.calls.clear()
    bus.run(15, step=15)
    assert states(bus, events) == [("completed", 2 if n == 2 else 1) for n in range(5)]
    assert (len(receiver.calls("/alpha")), bus.dynamodb.calls["batch_execute_statement"]) == (6, 2)


def test_if_it_cannot_be_sent_alone_its_message_comes_again_and_repeats_no_other(bus, receiver):
    events = backlog(bus, 5)
    receiver.answer("/alpha", 500, 200)
    bus.sqs.fail("send_message_batch", aws_error("InternalError"))
    bus.run()
    assert bus.doorbells(bus.queue_of("alpha")) == [5]
    bus.run(15, step=15)
    assert sorted(states(bus, events)) == [("completed", 1)] * 4 + [("completed", 2)]
    assert (len(receiver.calls("/alpha")), bus.doorbells(bus.queue_of("alpha"))) == (6, [])


def test_before_its_first_call_an_invocation_hands_back_what_another_could_take(bus, receiver):
    backlog(bus, 30)
    visible = []
    receiver.answer(
        "/alpha", lambda _: visible.append(bus.stack.queues.depth(bus.queue_of("alpha")).visible) or 200
    )
    _, *others = messages = take(bus)
    again = Relay(bus.new_stack()).handle(messages, bus.clock() + 330)
    assert (visible, again) == ([2] * 10, {each.id: None for each in others})


def test_a_message_that_was_often_handed_back_does_not_wait_long_after_a_failure(bus):
    backlog(bus, 2)
    worn = take(bus)[0]._replace(receives=12)
    bus.dynamodb.fail("batch_execute_statement", aws_error("InternalServerError"))
    assert Relay(bus.new_stack()).handle([worn], bus.clock() + 330) == {worn.id: 60}


def test_what_could_not_be_handed_back_at_once_is_handed_back_at_the_end(bus):
    backlog(bus, 20)
    bus.sqs.fail("change_message_visibility_batch", aws_error("InternalError"))
    messages = take(bus)
    assert Relay(bus.new_stack()).handle(messages, bus.clock() + 330) == {messages[1].id: 0}


def test_a_failure_does_not_hide_again_what_was_handed_back(bus):
    backlog(bus, 20)
    bus.dynamodb.fail("batch_execute_statement", aws_error("InternalServerError"))
    kept, other = take(bus)
    assert Relay(bus.new_stack()).handle([kept, other], bus.clock() + 330) == {kept.id: 1, other.id: None}


@pytest.mark.parametrize(("sizes", "left"), [([1, 10], []), ([6, 6, 6], [6]), ([4, 6, 3], [3])])
def test_an_invocation_keeps_at_least_ten_in_whole_messages(bus, receiver, sizes, left):
    events = [each for size in sizes for each in backlog(bus, size)]
    messages = take(bus)
    again = Relay(bus.new_stack()).handle(messages, bus.clock() + 330)
    bus.stack.queues.delete([each for each in messages if each.id not in again])
    assert (len(receiver.calls("/alpha")), bus.doorbells(bus.queue_of("alpha"))) == (
        sum(sizes) - sum(left),
        left,
    )
    bus.run()
    assert sorted(call.json["id"] for call in receiver.calls("/alpha")) == sorted(e["id"] for e in events)


@pytest.mark.parametrize(("apart", "doorbells"), [(0, [3]), (0.1, [1, 1, 1])])
def test_only_those_due_at_one_moment_wait_in_one_message_as_the_sweep_counts_on(bus, apart, doorbells):
    backlog(bus, 3)
    [message] = take(bus)
    waits = []
    for at, heard in enumerate(hear(message)):
        delivery = replace(heard.bell.delivery, due=heard.bell.delivery.due + 0.5 + at * apart)
        waits.append((heard._replace(bell=replace(heard.bell, delivery=delivery)), 0.5 + at * apart))
    if not put_back(bus.stack, waits):
        bus.stack.queues.delete([message])
    assert bus.doorbells(bus.queue_of("alpha")) == doorbells


@pytest.fixture
def relay_after(bus, receiver):
    """A relay on a clock that only the consumer moves, after one batch of calls that took this long."""

    def make(seconds_a_call, status=200):
        stack, clock = bus.new_stack(), [bus.clock() + 60]
        stack.now = lambda: clock[0]

        def answer(_):
            clock[0] += make.seconds_a_call
            return make.status

        make.seconds_a_call, make.status, make.clock = seconds_a_call, status, clock
        receiver.answer("/alpha", answer)
        relay = Relay(stack)
        backlog(bus, 10)
        relay.handle(take(bus), stack.now() + 330)
        return lambda: relay.handle(take(bus), stack.now() + 330)

    return make


@pytest.mark.parametrize(("seconds_a_call", "taken"), [(0, 40), (0.04, 30), (1, 10)])
def test_an_invocation_keeps_about_a_seconds_work(bus, receiver, relay_after, seconds_a_call, taken):
    relay = relay_after(seconds_a_call)
    backlog(bus, 40)
    relay()
    assert len(receiver.calls("/alpha")) == 10 + taken


def test_quick_failures_do_not_pass_for_a_quick_consumer(bus, receiver, relay_after):
    relay = relay_after(0, 500)
    bus.lose_messages(bus.queue_of("alpha"))
    backlog(bus, 40)
    relay()
    assert len(receiver.calls("/alpha")) == 20


@pytest.fixture
def reporting_back(bus):
    consumers = {name: each.model_dump(exclude_unset=True) for name, each in bus.config().consumers.items()}
    bus.apply(consumers=consumers | {"alpha": consumers["alpha"] | {"reports_back": True}})


@pytest.mark.usefixtures("reporting_back")
def test_a_look_that_there_was_no_time_for_does_not_run_the_work_again(
    bus, receiver, relay_after, monkeypatch
):
    def slow_look(*_):
        relay_after.clock[0] += 2
        return Answer(kind="acknowledged")

    monkeypatch.setattr(WebhookCaller, "confirm", slow_look)
    relay = relay_after(0, 202)
    events = backlog(bus, 30)
    relay()
    bus.pass_time(4000)
    relay_after.clock[0] += 4000
    relay()
    assert (states(bus, events), len(receiver.calls("/alpha"))) == ([("acknowledged", 1)] * 30, 40)


@pytest.mark.usefixtures("reporting_back")
def test_looks_at_acknowledged_deliveries_do_not_pass_for_a_quick_consumer(bus, receiver, relay_after):
    relay = relay_after(1, 202)
    bus.pass_time(4000)
    relay_after.clock[0] += 4000
    relay()
    assert len(receiver.calls("/alpha")) == 10
    bus.lose_messages(bus.queue_of("alpha"))
    backlog(bus, 40)
    relay()
    assert len(receiver.calls("/alpha")) == 20


def test_a_consumer_that_turns_slow_is_not_called_past_the_lease(bus, receiver, relay_after):
    relay = relay_after(0)
    events = backlog(bus, 40)
    relay_after.seconds_a_call = 2
    relay()
    assert {("completed", 1), ("waiting", 0)} == set(states(bus, events))
    bus.run(200, step=100)
    assert (states(bus, events), len(receiver.calls("/alpha"))) == ([("completed", 1)] * 40, 50)
