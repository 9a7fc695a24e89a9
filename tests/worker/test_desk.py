"""Receipts, retries and order, one step at a time."""

import json
import threading

import pytest
from botocore.exceptions import EndpointConnectionError

from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.waiting import wait_until

OUTAGE = [EndpointConnectionError(endpoint_url="http://127.0.0.1")] * 1000


def put(bus, **fields):
    bus.put(detail := event(**fields))
    bus.ingest()
    return detail


def trace(bus, detail):
    return [step.what for step in bus.delivery(detail, "scout").steps]


def store_down(bus):
    bus.dynamodb.fail("get_item", *OUTAGE)
    bus.dynamodb.fail("batch_execute_statement", *OUTAGE)


def test_a_handler_gets_the_scrubbed_event_and_its_result_is_kept(bus, agent):
    detail, scout = (
        put(bus, payload={"n": 1, "secret": "s"}),
        agent(lambda each: {"twice": 2 * each.payload["n"]}),
    )
    scout.work()
    done = bus.delivery(detail, "scout")
    assert [(each.name, each.payload) for each in scout.seen] == [("test.ping", {"n": 1})]
    assert (done.state, done.attempts, json.loads(done.result)) == ("completed", 1, {"twice": 2})
    assert bus.messages(scout.queue) == []


def test_a_repeated_message_is_skipped_by_a_restarted_worker_and_the_trace_says_so(bus, agent):
    detail, first, restarted = put(bus), agent(), agent()
    [doorbell] = bus.messages(first.queue)
    first.work()
    bus.add_message(first.queue, doorbell)
    restarted.work()
    assert (len(first.seen), restarted.seen) == (1, [])
    assert trace(bus, detail) == ["completed", "skipped"]


def test_work_whose_worker_died_goes_to_another_once_its_lease_is_over(bus, agent):
    detail, killed, second = put(bus), agent(), agent()
    [[rung]], _ = killed.desk.sort(killed.receive())
    killed.desk.receipts.take(rung.bell.delivery)
    bus.stack.queues.hide([(rung.message, 0)])
    second.work()
    assert second.seen == []
    bus.pass_time(31)
    second.work()
    assert trace(bus, detail) == ["lease ran out", "completed"]


def test_long_work_extends_its_lease_and_keeps_its_message_hidden(bus, agent):
    detail, rival = put(bus), agent()

    def handler(_):
        first = bus.delivery(detail, "scout").not_before
        wait_until(lambda: bus.delivery(detail, "scout").not_before > first + 1.1)
        rival.work()

    agent(handler, lease=1).work()
    assert (trace(bus, detail), bus.delivery(detail, "scout").leases, rival.seen) == (["completed"], 1, [])


def test_a_poison_message_blocks_only_its_own_key_and_only_until_it_is_dead_lettered(bus, agent):
    poison, follower, other = (put(bus, conversation_id=each)["id"] for each in "aab")
    scout = agent(lambda each: 1 / (each.id != poison))
    scout.work()
    bus.pass_time(7)
    scout.work()
    assert scout.ids == [poison, other]
    for backoff in (6, 26):
        bus.pass_time(backoff)
        scout.work()
    bus.chores()
    assert scout.ids == [poison, other, poison, poison, follower]
    [letter] = bus.letters()
    assert (letter.event_id, letter.attempts, letter.registry) == (poison, 3, "crew")
    assert len(bus.messages(bus.names.dlq("crew"))) == 1


def test_a_backoff_of_an_hour_still_holds_its_key(bus, agent):
    retry = {"attempts": 2, "backoff_seconds": 3600}
    bus.apply(routes=[{"name": "r", "match": {"events": "test.ping"}, "to": "scout", "retry": retry}])
    bus.restart_functions()
    first, _ = (put(bus, conversation_id="c")["id"] for _ in range(2))
    scout = agent(lambda _: 1 / 0)
    scout.work()
    bus.pass_time(2000)
    scout.work()
    assert scout.ids == [first]


def test_with_the_store_down_work_runs_once_and_its_receipt_follows(bus, agent):
    detail, scout = put(bus), agent()
    [doorbell] = bus.messages(scout.queue)
    store_down(bus)
    scout.work()
    bus.add_message(scout.queue, doorbell)
    scout.work()
    assert (scout.ids, bus.messages(scout.queue)) == ([detail["id"]], [])
    bus.dynamodb.heal()
    scout.desk.receipts.catch_up()
    assert (trace(bus, detail), bus.delivery(detail, "scout").attempts) == (["completed"], 1)
    assert scout.desk.receipts.owed == 0


def test_with_the_store_down_a_failure_still_backs_off(bus, agent):
    _, scout = put(bus), agent(lambda _: 1 / 0)
    store_down(bus)
    for seconds, calls in ((0, 1), (3, 1), (8, 2)):
        bus.pass_time(seconds)
        scout.work()
        assert len(scout.seen) == calls


@pytest.mark.parametrize(
    ("fault", "on_store_error"), [(OUTAGE[0], "wait"), (aws_error("AccessDeniedException"), "process")]
)
def test_work_waits_for_the_store_if_asked_to_or_if_its_policy_is_wrong(bus, agent, fault, on_store_error):
    detail, scout = put(bus), agent(on_store_error=on_store_error)
    bus.dynamodb.fail("batch_execute_statement", fault)
    scout.work()
    assert scout.seen == []
    bus.pass_time(2)
    scout.work()
    assert trace(bus, detail) == ["completed"]


def test_a_pause_holds_even_through_an_outage_and_the_sweep_brings_the_work_back(bus, agent):
    bus.stack.gates.set_paused("scout", True)
    first, scout = put(bus), agent()
    scout.work()
    second = put(bus)
    store_down(bus)
    scout.work()
    assert scout.seen == []
    bus.dynamodb.heal()
    bus.stack.gates.set_paused("scout", False)
    bus.pass_time(60)
    bus.sweep()
    scout.work()
    assert sorted(scout.ids) == sorted([first["id"], second["id"]])


def test_a_call_that_times_out_fails_and_is_not_retried_if_it_then_succeeds(bus, agent):
    gate = threading.Event()
    detail, scout = put(bus), agent(lambda _: gate.wait(30), timeout_seconds=0.05)
    scout.work()
    assert bus.delivery(detail, "scout").reason == "timed out after 0.05 s"
    gate.set()
    wait_until(lambda: not scout.desk.overrunning)
    bus.pass_time(60)
    scout.work()
    assert (len(scout.seen), trace(bus, detail)) == (1, ["failed", "completed", "skipped"])


def test_junk_is_dropped_and_a_newer_format_is_left_for_a_newer_worker(bus, agent):
    scout = agent()
    bus.add_message(scout.queue, "not JSON")
    bus.add_message(scout.queue, {"v": 99})
    detail = put(bus)
    scout.work()
    assert (scout.ids, bus.messages(scout.queue)) == ([detail["id"]], [{"v": 99}])
