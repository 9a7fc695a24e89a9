"""Whatever happens to a message, a handler or a consumer, the delivery still ends."""

import json

import pytest

from factbus.aws.queues import DEAD_LETTER_SOURCE, Message
from factbus.delivery.ledger import Ledger
from factbus.delivery.webhook import WebhookCaller
from factbus.domain.answer import Answer
from factbus.operations.consumers import pause, resume
from factbus.recovery import overdue
from factbus.recovery.chores import do_chores
from tests.support.deployed import event
from tests.support.fake_aws import aws_error

HOUR, DAY = 3600, 86400


def send(bus, count, name="test.single"):
    events = [event(name) for _ in range(count)]
    bus.put(*events)
    bus.ingest()
    return events


def states(bus, events, consumer="alpha"):
    return {(each.state, each.attempts) for each in (bus.delivery(sent, consumer) for sent in events)}


def test_the_sweep_rings_again_for_a_lost_doorbell(bus, receiver):
    sent = event("test.sensitive", {"secret": 1, "open": 2})
    bus.put(sent)
    bus.sqs.fail("send_message_batch", aws_error("InternalError"), aws_error("InternalError"))
    bus.run(60, step=60)
    assert receiver.calls("/alpha") == []
    bus.run(60, step=60, sweeping=True)
    assert [call.json["payload"] for call in receiver.calls("/alpha")] == [{"open": 2}]


def test_a_lease_that_ran_out_is_taken_over_and_spends_no_attempt(bus, receiver):
    [sent] = send(bus, 1)
    Ledger(bus.stack).claim([bus.delivery(sent, "alpha")], 100)
    bus.lose_messages(bus.queue_of("alpha"))
    bus.run(60, step=60, sweeping=True)
    assert receiver.calls("/alpha") == []
    bus.run(60, step=60, sweeping=True)
    assert states(bus, [sent]) == {("completed", 1)}


def test_a_delivery_that_kills_every_handler_ends_as_a_dead_letter(bus):
    [sent] = send(bus, 1)
    for _ in range(6):
        Ledger(bus.stack).claim([bus.delivery(sent, "alpha")], 10)
        bus.pass_time(11)
    bus.chores()
    assert ["died or stalled" in letter.reason for letter in bus.letters()] == [True]


@pytest.mark.parametrize(("batches", "doorbells"), [([1, 1, 1], [1, 1, 1]), ([10, 2, 7], [10, 2, 7])])
def test_a_backlog_collects_no_repeated_messages(bus, batches, doorbells):
    events = []
    for count in batches:
        events += send(bus, count)
        bus.pass_time(1)
    for _ in range(5):
        bus.pass_time(60)
        bus.sweep()
    assert bus.doorbells(bus.queue_of("alpha")) == doorbells
    assert states(bus, events) == {("waiting", 0)}


@pytest.mark.parametrize("backlog", [[1, 1, 1], [10, 5]])
@pytest.mark.parametrize("count", [1, 4])
def test_a_message_lost_before_a_lasting_backlog_is_still_replaced(bus, count, backlog):
    lost = send(bus, count)
    bus.lose_messages(bus.queue_of("alpha"))
    for later in backlog:
        bus.pass_time(1)
        send(bus, later)
    bus.pass_time(60)
    bus.sweep()
    assert bus.doorbells(bus.queue_of("alpha")) == [*backlog, count]
    last = bus.messages(bus.queue_of("alpha"))[-1]
    assert {each["body"]["id"] for each in (last, *last.get("more", ()))} == {each["id"] for each in lost}


def test_the_sweeps_cost_does_not_grow_with_finished_work(bus):
    def cost():
        bus.pass_time(60)
        bus.dynamodb.calls.clear()
        bus.sweep()
        return dict(bus.dynamodb.calls)

    bus.sweep()
    idle = cost()
    send(bus, 20)
    bus.run(3)
    assert cost() == idle and "scan" not in idle and "batch_get_item" not in idle


def test_a_backoff_longer_than_sqs_can_hold_is_the_sweeps(bus, receiver):
    retry = {"attempts": 2, "backoff_seconds": 3000}
    bus.deploy(routes=[{"name": "r", "match": {"events": "test.single"}, "to": "alpha", "retry": retry}])
    receiver.answer("/alpha", 500, 200)
    events = send(bus, 1)
    bus.run(2000, step=1000, sweeping=True)
    assert (bus.messages(bus.queue_of("alpha")), len(receiver.calls("/alpha"))) == ([], 1)
    bus.run(2000, step=1000, sweeping=True)
    assert states(bus, events) == {("completed", 2)}


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_an_unreachable_consumer_is_probed_and_then_drained_with_no_sweep(bus, receiver, status):
    receiver.answer("/alpha", status)
    events = send(bus, 25)
    bus.run(180, step=10)
    assert bus.stack.gates.get("alpha", fresh=True).circuit.is_open
    assert 10 < len(receiver.calls("/alpha")) < 30
    assert states(bus, events) == {("waiting", 0)}
    receiver.answer("/alpha", 200)
    bus.run(120, step=10)
    assert states(bus, events) == {("completed", 1)}
    assert not bus.stack.gates.get("alpha", fresh=True).holds


def test_acknowledged_deliveries_do_not_use_up_the_probes(bus, receiver, monkeypatch):
    monkeypatch.setattr(overdue, "_MOST_PER_PASS", 10)  # which must not limit the search for a probe
    monkeypatch.setattr(WebhookCaller, "confirm", lambda *_: Answer(kind="acknowledged"))
    with monkeypatch.context() as patch:
        patch.setattr(WebhookCaller, "call", lambda *_: Answer(kind="acknowledged"))
        acknowledged = send(bus, 30)
        bus.run(3)
    receiver.answer("/alpha", 503)
    held = send(bus, 5)
    bus.run(180, step=30, sweeping=True)
    assert states(bus, acknowledged) == {("acknowledged", 1)}
    assert bus.stack.gates.get("alpha", fresh=True).circuit.is_open
    receiver.answer("/alpha", 200)
    bus.run(120, step=30, sweeping=True)
    assert states(bus, held) == {("completed", 1)}


def test_one_poison_event_never_opens_the_circuit(bus, receiver):
    receiver.answer("/alpha", 503)
    send(bus, 1)
    bus.run(300, step=20, sweeping=True)
    assert len(receiver.calls("/alpha")) > 5
    assert not bus.stack.gates.get("alpha", fresh=True).holds


def test_poison_events_cannot_keep_the_circuit_open_against_the_others(bus, receiver):
    receiver.answer("/alpha", lambda call: 503 if call.json["id"] in poison else 200)
    poison = [each["id"] for each in send(bus, 3)]
    bus.run(20, step=10)
    healthy = send(bus, 3)
    bus.run(240, step=20, sweeping=True)
    assert states(bus, healthy) == {("completed", 1)}


@pytest.mark.parametrize("count", [1, 6])
def test_deliveries_become_dead_letters_after_max_wait_and_not_before(bus, receiver, count):
    receiver.answer("/alpha", 503)
    events = send(bus, count)
    bus.run(23 * HOUR, step=23 * HOUR / 8, sweeping=True)
    assert bus.letters() == []
    bus.run(1.1 * HOUR, step=0.55 * HOUR, sweeping=True)
    assert states(bus, events) == {("dead", 0)}
    assert ["max_wait" in each.reason and "503" in each.reason for each in bus.letters()] == [True] * count


def test_a_paused_consumer_gets_nothing_until_it_is_resumed(bus, receiver):
    pause(bus.stack, "alpha")
    events = send(bus, 3, "test.ping")
    bus.run(300, step=100, sweeping=True)
    assert (receiver.calls("/alpha"), len(receiver.calls("/beta"))) == ([], 3)
    resume(bus.stack, "alpha")
    bus.run()
    assert states(bus, events) == {("completed", 1)}


def test_an_open_delivery_keeps_its_fact_past_the_retention(bus, receiver):
    taxonomy = {"test": {"retention_days": 1, "types": {"single": {"schemas": {1: {}}}}}}
    consumers = {"alpha": {"type": "webhook", "url": "${RECEIVER_URL}/alpha", "max_wait": "10d"}}
    routes = [{"name": "r", "match": {"events": "test.*"}, "to": "alpha"}]
    bus.deploy(taxonomy=taxonomy, consumers=consumers, routes=routes)
    pause(bus.stack, "alpha")
    [sent] = send(bus, 1)
    for _ in range(20):
        bus.run(7 * HOUR, step=7 * HOUR, sweeping=True)
        assert bus.fact(sent).expires_at > bus.clock() + 7 * HOUR
    assert not any("ttl" in row for row in bus.rows() if row["pk"]["S"].startswith("D#"))


@pytest.mark.parametrize("failing_send", [0, 1])
def test_an_exhausted_delivery_reaches_the_dlq_even_if_its_chore_or_its_message_is_lost(
    bus, receiver, failing_send
):
    receiver.answer("/failing", 500)
    send(bus, 1, "test.doomed")
    bus.sqs.fail("send_message_batch", *[lambda real: real()] * failing_send, aws_error("InternalError"))
    bus.run(3)
    assert bus.messages(bus.names.dlq()) == []
    bus.run(180, step=60, sweeping=True)
    assert len(bus.messages(bus.names.dlq())) == len(bus.letters()) == 1


def test_what_reaches_the_transport_dlq_becomes_a_dead_letter(bus):
    sent = event("test.single")
    bus.put(sent)
    body = json.dumps(bus.messages(bus.names.intake("normal"))[0])
    attributes = {"ERROR_CODE": "NO_PERMISSIONS", "RULE_ARN": "rule/bus/single", DEAD_LETTER_SOURCE: ""}
    message = Message(bus.names.transport_dlq, "m", "r", body, bus.clock(), 1, attributes)
    assert do_chores(bus.stack, [message, message], bus.clock() + 120) == {}
    [letter] = bus.letters(kind="transport")
    assert letter.event_id == sent["id"] and "single could not hand it off: NO_PERMISSIONS" in letter.reason
    assert len(bus.messages(bus.names.dlq())) == 1


@pytest.mark.parametrize(
    ("body", "comes_again"),
    [
        ("junk", False),
        ('{"v": 1, "task": "wrap_up", "subject": "no key"}', False),
        ('{"v": 1, "task": "request_investigation", "subject": "no key"}', False),
        ('{"v": 2}', True),
    ],
)
def test_what_is_no_chore_is_dropped_unless_a_newer_release_may_read_it(bus, caplog, body, comes_again):
    message = Message(bus.names.chores, "m", "r", body, bus.clock(), 1, {})
    assert bool(do_chores(bus.stack, [message], bus.clock() + 120)) == comes_again
    assert ("no chore" in caplog.text) != comes_again
