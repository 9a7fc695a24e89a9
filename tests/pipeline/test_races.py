"""A crash, a lost response or a slow call at the worst moment leaves every count true."""

import pytest

from factbus.aws.stack import Stack
from factbus.dead_letters.tidying import tidy
from factbus.delivery.ledger import Ledger
from factbus.domain.answer import Answer
from factbus.domain.dead_letter import CLOSED_STATUSES
from factbus.operations.letters import discard
from factbus.operations.replay import replay
from factbus.recovery.wrap_up import wrap_up
from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.in_process import MANIFEST


def invalid(bus, count=1):
    bus.put(*(event("test.graded") for _ in range(count)))
    bus.run(3)
    return bus.letters()


def in_dlq(bus):
    return sorted(message["id"] for message in bus.messages(bus.names.dlq()))


def let_it_settle(bus):
    bus.run(240, step=60, sweeping=True)


def crash_after(real):
    real()
    raise aws_error("InternalError")


def repeated_by_the_sdk(real):
    real()
    return real() | {"ResponseMetadata": {"RetryAttempts": 1}}


@pytest.mark.parametrize("fault", [crash_after, repeated_by_the_sdk])
def test_a_letter_whose_announcement_may_have_been_sent_ends_with_one_message(bus, fault):
    bus.sqs.fail("send_message_batch", fault)
    [letter] = invalid(bus)
    let_it_settle(bus)
    assert in_dlq(bus) == [letter.id]


def test_a_letter_that_is_discarded_before_its_message_is_noted_still_leaves_the_queue(bus):
    bus.sqs.fail("send_message_batch", crash_after)
    list(discard(bus.stack, invalid(bus)))
    let_it_settle(bus)
    assert in_dlq(bus) == []


def test_every_copy_of_a_discarded_letters_message_leaves_the_queue(bus):
    letters = invalid(bus, 11)
    first = bus.messages(bus.names.dlq())[0]
    bus.add_message(bus.names.dlq(), first)
    list(discard(bus.stack, [each for each in letters if each.id == first["id"]]))
    let_it_settle(bus)
    assert in_dlq(bus) == sorted(each.id for each in letters if each.id != first["id"])


def test_a_message_that_a_lost_response_hid_is_not_taken_for_gone(bus):
    list(discard(bus.stack, invalid(bus)))
    bus.sqs.fail("receive_message", repeated_by_the_sdk)
    tidy(bus.stack, bus.clock() + 100)
    let_it_settle(bus)
    assert in_dlq(bus) == []


def test_a_message_that_sqs_hands_over_twice_is_not_deleted_as_its_own_copy(bus):
    gone, kept = invalid(bus, 2)
    list(discard(bus.stack, [gone]))
    bus.sqs.fail("receive_message", lambda real: {"Messages": real()["Messages"] * 2})
    tidy(bus.stack, bus.clock() + 100)
    let_it_settle(bus)
    assert in_dlq(bus) == [kept.id]


def test_the_queue_is_left_alone_once_a_purged_letter_is_discarded(bus):
    letters = invalid(bus)
    bus.lose_messages(bus.names.dlq())
    list(discard(bus.stack, letters))
    let_it_settle(bus)
    assert list(bus.stack.dead_letters.out_of_step(bus.clock())) == []


def test_a_letter_filed_long_after_its_death_is_not_announced_by_the_sweep_as_well(bus, receiver):
    receiver.answer("/failing", 500)
    bus.put(sent := event("test.doomed"))
    for _ in range(3):
        bus.ingest()
        bus.relay()
        bus.pass_time(60)
    bus.lose_messages(bus.names.chores)

    def tidied_meanwhile(real):
        bus.add_message(bus.names.chores, {"task": "tidy_dlq"})
        bus.chores()
        return real()

    bus.sqs.fail("send_message_batch", tidied_meanwhile)
    wrap_up(bus.stack, [bus.key(sent, "failing")])
    assert in_dlq(bus) == [str(bus.key(sent, "failing"))]


def test_a_repeated_wrap_up_does_not_reopen_a_letter_when_the_workers_clock_is_ahead(bus):
    bus.put(sent := event("test.single"))
    bus.ingest()
    ledger = Ledger(Stack(bus.clients, MANIFEST, lambda: bus.clock() + 600))
    [(move, _)] = ledger.claim([bus.delivery(sent, "alpha")], 10)
    ledger.settle([(move.delivery, Answer(kind="refused"))])
    bus.dynamodb.fail("batch_execute_statement", aws_error("InternalServerError"))
    bus.chores()
    list(discard(bus.stack, bus.letters()))
    let_it_settle(bus)
    assert [(each.status, each.attempts) for each in bus.letters(statuses=CLOSED_STATUSES)] == [
        ("discarded", 1)
    ]


def test_a_letter_that_is_replayed_before_its_message_is_noted_still_leaves_the_queue(bus, receiver):
    receiver.answer("/failing", 500, 500, 200)
    bus.put(event("test.doomed"))
    bus.ingest()
    bus.sqs.fail("send_message_batch", lambda real: real(), crash_after)
    bus.run(3)
    assert [each.outcome for each in replay(bus.stack, bus.letters())] == ["retrying"]
    let_it_settle(bus)
    assert in_dlq(bus) == []


def test_doorbells_that_sqs_refuses_in_passing_do_not_wait_for_the_sweep(bus, receiver):
    refusal = {"Failed": [{"Id": "0", "Code": "InternalError", "SenderFault": False}]}
    bus.sqs.fail("send_message_batch", lambda _: refusal)
    bus.put(event("test.single"))
    bus.run()
    assert len(receiver.calls("/alpha")) == 1


def test_leases_that_were_won_are_used_though_the_rest_of_the_batch_is_throttled(bus, receiver):
    bus.put(first := event("test.single"))
    bus.ingest()
    bus.add_message(bus.queue_of("alpha"), bus.messages(bus.queue_of("alpha"))[0])
    bus.dynamodb.fail("batch_execute_statement", lambda real: real(), aws_error("ThrottlingException"))
    bus.run(3)
    delivery = bus.delivery(first, "alpha")
    assert (delivery.state, delivery.lapses, len(receiver.calls("/alpha"))) == ("completed", 0, 1)


def test_leases_that_were_won_are_used_though_the_second_try_of_a_stale_one_is_throttled(bus, receiver):
    bus.put(stale := event("test.single"))
    bus.ingest()
    Ledger(bus.stack).advance([bus.delivery(stale, "alpha")], lambda _, delivery: delivery)
    bus.put(event("test.single"))
    bus.ingest()
    bus.dynamodb.fail("batch_execute_statement", lambda real: real(), aws_error("ThrottlingException"))
    bus.run(3)
    assert len(receiver.calls("/alpha")) == 2


def test_no_call_starts_under_a_lease_that_a_slow_table_has_used_up(bus, receiver):
    def slowly(real):
        bus.pass_time(60)
        return real()

    events = [event("test.single") for _ in range(4)]
    bus.put(*events)
    bus.ingest()
    bus.dynamodb.fail("batch_execute_statement", slowly)
    bus.relay()
    assert (receiver.calls("/alpha"), bus.stack.gates.get("alpha", fresh=True).holds) == ([], False)
    bus.run(3)
    assert [bus.delivery(each, "alpha").attempts for each in events] == [1] * 4
    assert len(receiver.calls("/alpha")) == 4


def test_a_delivery_that_is_never_overdue_still_keeps_its_fact(bus, receiver):
    taxonomy = {"test": {"retention_days": 1, "types": {"single": {"schemas": {1: {}}}}}}
    consumers = {"alpha": {"type": "webhook", "url": "${RECEIVER_URL}/alpha", "max_wait": "10d"}}
    routes = [{"name": "r", "match": {"events": "test.*"}, "to": "alpha"}]
    bus.deploy(taxonomy=taxonomy, consumers=consumers, routes=routes)
    receiver.answer("/alpha", 503)
    bus.put(sent := event("test.single"))
    for _ in range(6):
        bus.run()  # a doorbell that is still there is always heard before the sweep looks
        bus.sweep()
        bus.pass_time(5 * 3600)
        assert bus.fact(sent).expires_at > bus.clock()
    receiver.answer("/alpha", 200)
    bus.run(120, step=60, sweeping=True)
    assert bus.delivery(sent, "alpha").state == "completed"
