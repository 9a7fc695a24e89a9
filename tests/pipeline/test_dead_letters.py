"""Dead letters can be found, replayed and discarded, and their SQS queue follows."""

import json
import threading

import pytest
import yaml

from factbus.domain.dead_letter import CLOSED_STATUSES, LetterFilter
from factbus.operations import letters
from factbus.operations.consumers import backfill, missed_by
from factbus.operations.replay import replay
from tests.support.deployed import event
from tests.support.fake_aws import aws_error

DAY = 86400


def section(bus, file, key):
    return yaml.safe_load((bus.folder / file).read_text())[key]


def doom(bus, receiver, count=1, payload=None):
    receiver.answer("/failing", 500)
    events = [event("test.doomed", payload) for _ in range(count)]
    bus.put(*events)
    bus.run(3)
    receiver.answer("/failing", 200)
    return events


def outcomes(bus, chosen=None, **options):
    return [each.outcome for each in replay(bus.stack, chosen or bus.letters(), **options)]


def test_a_replay_keeps_the_key_goes_to_that_consumer_alone_and_empties_the_queue(bus, receiver):
    bus.deploy(
        routes=[
            {
                "name": "r",
                "match": {"events": "test.doomed"},
                "to": ["alpha", "failing"],
                "retry": {"attempts": 1},
            }
        ]
    )
    doom(bus, receiver)
    assert outcomes(bus) == ["retrying"]
    bus.run(3)
    first, second = receiver.calls("/failing")
    assert (second.headers["webhook-id"], second.body) == (first.headers["webhook-id"], first.body)
    assert len(receiver.calls("/alpha")) == 1
    assert (bus.letters(), bus.messages(bus.names.dlq())) == ([], [])
    assert [each.status for each in bus.letters(statuses=CLOSED_STATUSES)] == ["replayed"]


def test_a_replay_that_fails_again_is_one_letter_and_one_message(bus, receiver):
    doom(bus, receiver)
    [first] = bus.letters()
    receiver.answer("/failing", 418)
    outcomes(bus)
    bus.run(120, step=30, sweeping=True)
    [letter] = bus.letters()
    assert (letter.status, letter.attempts, letter.reason) == ("exhausted", 4, "HTTP 418")
    assert letter.first_failed_at == first.first_failed_at < first.last_failed_at < letter.last_failed_at
    assert [message["reason"] for message in bus.messages(bus.names.dlq())] == ["HTTP 418"]


def test_a_replay_obeys_todays_url_and_scrub_even_when_the_sweep_rings_for_it(bus, receiver):
    doom(bus, receiver, payload={"secret": 1, "open": 2})
    bus.apply(
        consumers={"failing": {"type": "webhook", "url": "${RECEIVER_URL}/moved"}},
        routes=[{"name": "r", "match": {"events": "test.doomed"}, "to": "failing", "scrub": "secret"}],
    )
    bus.sqs.fail("send_message_batch", aws_error("InternalError"), aws_error("InternalError"))
    outcomes(bus)
    bus.run(120, step=60, sweeping=True)
    assert [call.json["payload"] for call in receiver.calls("/moved")] == [{"open": 2}]
    assert bus.messages(bus.names.dlq()) == []


def test_a_replay_is_refused_for_a_consumer_that_has_lost_its_clearance(bus, receiver):
    bus.deploy(routes=[{"name": "r", "match": {"events": "*"}, "to": "trusted", "retry": {"attempts": 1}}])
    receiver.answer("/trusted", 500)
    bus.put(event("security.finding"))
    bus.run(3)
    bus.apply(consumers={"trusted": {"type": "webhook", "url": "${RECEIVER_URL}/trusted"}})
    [result] = replay(bus.stack, bus.letters())
    bus.run(3)
    assert (result.outcome, result.detail) == ("failed", "trusted has no clearance for security")
    assert (len(receiver.calls("/trusted")), len(bus.letters())) == (1, 1)


def test_two_replays_at_once_send_each_letter_once(bus, receiver):
    doom(bus, receiver, 6)
    chosen, results = bus.letters(), []
    runs = [threading.Thread(target=lambda: results.extend(outcomes(bus, chosen))) for _ in range(2)]
    [run.start() for run in runs]
    [run.join() for run in runs]
    bus.run(3)
    assert sorted(results) == ["retrying"] * 6 + ["skipped"] * 6
    assert len(receiver.calls("/failing")) == 6 * 2 + 6


@pytest.mark.parametrize(("faults", "transactions"), [([], 1), ([aws_error("InternalServerError")], 7)])
def test_a_batch_is_replayed_in_one_transaction_or_else_one_by_one(bus, receiver, faults, transactions):
    doom(bus, receiver, 6)
    bus.dynamodb.calls.clear()
    bus.dynamodb.fail("transact_write_items", *faults)
    assert (outcomes(bus), bus.dynamodb.calls["transact_write_items"]) == (["retrying"] * 6, transactions)
    bus.run(3)
    assert [each.status for each in bus.letters(statuses=CLOSED_STATUSES)] == ["replayed"] * 6
    assert (len(receiver.calls("/failing")), bus.messages(bus.names.dlq())) == (6 * 2 + 6, [])


def test_a_dry_run_changes_nothing(bus, receiver):
    doom(bus, receiver)
    bus.put(event("test.graded"))
    bus.run(3)
    before = bus.rows()
    assert outcomes(bus, dry_run=True) == ["failed", "would replay"]
    assert bus.rows() == before


def test_a_rejected_event_is_delivered_once_the_taxonomy_is_fixed(bus, receiver):
    bus.put(event("test.graded", {"severity": "critical"}, version=3))
    bus.run(3)
    assert outcomes(bus) == ["failed"]
    taxonomy = section(bus, "taxonomy.yaml", "categories")
    taxonomy["test"]["types"]["graded"]["schemas"][3] = {"type": "object"}
    bus.apply(taxonomy=taxonomy)
    assert outcomes(bus) == ["replayed"]
    bus.run(3)
    assert (len(receiver.calls("/beta")), bus.messages(bus.names.dlq())) == (1, [])


def test_a_conflict_is_replayed_only_as_a_new_event(bus, receiver):
    first = event("test.single", {"n": 1})
    for sent in (first, first | {"payload": {"n": 2}}):
        bus.put(sent)
        bus.run(3)
    assert (outcomes(bus), outcomes(bus, as_new=True)) == (["failed"], ["replayed"])
    bus.run()
    assert [call.json["payload"]["n"] for call in receiver.calls("/alpha")] == [1, 2]


def test_a_transport_letter_is_replayed_into_a_fact(bus, receiver):
    bus.put(event("test.single"))
    bus.add_message(bus.names.transport_dlq, bus.messages(bus.names.intake("normal"))[0])
    for which in ("normal", "catch-all"):
        bus.lose_messages(bus.names.intake(which))
    bus.run()
    assert outcomes(bus) == ["replayed"]
    bus.run()
    assert len(receiver.calls("/alpha")) == 1


def test_the_queue_is_read_only_after_a_discard_and_loses_that_letter_alone(bus, receiver):
    doom(bus, receiver, 15)
    bus.run(120, step=60, sweeping=True)
    assert not any(each.receives for each in bus.sqs_messages(bus.names.dlq()))
    gone, *kept = bus.letters()
    assert [each.outcome for each in letters.discard(bus.stack, [gone])] == ["discarded"]
    bus.run(3)
    assert sorted(message["id"] for message in bus.messages(bus.names.dlq())) == sorted(e.id for e in kept)
    assert bus.stack.queues.depth(bus.names.dlq()) == (14, 0)
    assert outcomes(bus, [gone]) == ["skipped"]


def test_a_letter_outlives_its_facts_retention_and_is_replayable_to_its_last_day(bus, receiver):
    taxonomy = section(bus, "taxonomy.yaml", "categories")
    taxonomy["test"] |= {"retention_days": 1, "dead_letter_retention_days": 60}
    bus.deploy(taxonomy=taxonomy)
    first, _ = doom(bus, receiver, 2)
    bus.pass_time(60 * DAY - 60)
    assert all(int(row["ttl"]["N"]) > bus.clock() for row in bus.rows())
    assert outcomes(bus, letters.letters_by_id(bus.stack, [str(bus.key(first, "failing"))])) == ["retrying"]
    bus.run()
    assert bus.delivery(first, "failing").state == "completed"
    bus.pass_time(120)
    assert bus.letters() == []


def test_filters_and_pages_find_each_letter_once(bus, receiver):
    doom(bus, receiver, 7)
    bus.pass_time(100)
    middle = bus.clock()
    bus.put(event("security.finding", version=5), event("test.graded"))
    bus.run(3)
    wanted = {"consumer": "failing"}, {"kind": "rejected"}, {"category": "test"}, {"since": middle}
    wanted += {"until": middle}, {"category": "test", "kind": "rejected"}, {"statuses": ("exhausted",)}
    assert [len(bus.letters(**each)) for each in wanted] == [7, 2, 8, 2, 7, 1, 0]
    paged, cursor = [], None
    for _ in range(5):
        page, cursor = letters.list_letters(bus.stack, LetterFilter(), 2, cursor)
        paged += page
    assert (paged, cursor) == (bus.letters(), None)


def test_an_unknown_id_is_named(bus):
    with pytest.raises(letters.NoSuchLetterError, match="evt_nope"):
        letters.show_letter(bus.stack, "evt_nope")


def test_a_backfill_sends_only_what_the_consumer_never_had_and_only_once(bus, receiver):
    had, missed, secret = event("test.ping"), event("test.single", {"secret": 1}), event("security.finding")
    bus.put(had, missed, secret)
    bus.run(3)
    bus.apply(routes=[{"name": "all", "match": {"events": "*"}, "to": "beta", "scrub": "secret"}])
    sent = [sum(backfill(bus.stack, missed_by(bus.stack, "beta", 0, None))) for _ in range(2)]
    bus.run(3)
    assert sent == [1, 0]
    assert [json.loads(call.body)["id"] for call in receiver.calls("/beta")] == [had["id"], missed["id"]]
    assert receiver.calls("/beta")[1].json["payload"] == {}
