"""PutEvents -> generated rules -> one fact -> delivery -> dead-letter queue, through a real deploy."""

import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from standardwebhooks import Webhook

from factbus.aws.stack import Stack
from factbus.domain.fact import fact_key
from tests.support.deployed import event
from tests.support.receiver import Answer
from tests.support.waiting import wait_until


def dlq_message(stack, **fields):
    """Looks through the SQS dead-letter queue, and leaves it as it is."""

    def look():
        sqs, url = stack.clients["sqs"], stack.queue_url(stack.names.dlq())
        held = []
        while found := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            held += found
        for each in held:
            sqs.change_message_visibility(
                QueueUrl=url, ReceiptHandle=each["ReceiptHandle"], VisibilityTimeout=0
            )
        return [
            body for body in (json.loads(each["Body"]) for each in held) if fields.items() <= body.items()
        ]

    [message] = wait_until(look, f"a dead letter with {fields}")
    return message


def test_an_event_fans_out_as_signed_posts(stack, receiver):
    sent = event("test.ping", {"n": 0.1, "big": 2**63 - 1, "": "\x00\uffff é"})
    stack.put(sent)
    name = f"{stack.names.secrets_prefix}signing-key"
    key = stack.clients["ssm"].get_parameter(Name=name, WithDecryption=True)["Parameter"]["Value"]
    for path in ("/alpha", "/beta"):
        [call] = receiver.wait_for(path, id=sent["id"])
        assert Webhook(key).verify(call.body, call.headers) == {**sent, "version": 1}
        assert call.headers["content-type"] == "application/json"


def test_a_thousand_events_sent_three_times_make_one_fact_and_one_call_each(stack, receiver):
    events = [event("test.ping", {"n": n}) for n in range(1000)]
    sends = events * 3
    random.Random(1).shuffle(sends)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda start: stack.put(*sends[start : start + 10]), range(0, len(sends), 10)))
    stack.wait_until_ingested(timeout=300)
    queues = [stack.names.resource(f"to_{name}") for name in ("alpha", "beta")]
    wait_until(lambda: not any(map(stack.depth, queues)), "the consumers' queues to drain", 120)

    ids = {each["id"] for each in events}
    facts = Stack(stack.clients, stack.manifest).facts.between(None, None)
    assert Counter(fact.event.id for fact in facts if fact.event.id in ids) == dict.fromkeys(ids, 1)
    for path in ("/alpha", "/beta"):
        calls = [call for call in receiver.calls(path) if call.json["id"] in ids]
        assert Counter(call.json["id"] for call in calls) == dict.fromkeys(ids, 1)
        assert len({call.connection for call in calls}) < 200


def test_an_event_that_no_rule_names_is_still_a_fact_with_its_decision(stack):
    sent = event("test.unrouted")
    stack.put(sent)
    facts = Stack(stack.clients, stack.manifest).facts
    fact = wait_until(lambda: facts.get(fact_key("tests", sent["id"])), "the fact")
    assert (fact.decision.routes, fact.decision.chosen) == ((), ())
    assert fact.decision.config_version


def test_an_invalid_event_is_one_dead_letter_that_names_the_field(stack):
    sent = event("test.graded", {"severity": "dire"})
    stack.put(sent)
    stack.wait_until_ingested()
    message = dlq_message(stack, event_id=sent["id"])
    assert (message["kind"], message["event"]) == ("rejected", sent)
    assert "severity" in message["reason"] and "dire" not in message["reason"]


def test_an_identity_reused_with_other_content_is_one_conflict_that_keeps_both(stack, receiver):
    first = event("test.single", {"n": 1})
    stack.put(first)
    receiver.wait_for("/alpha", id=first["id"])
    stack.put({**first, "payload": {"n": 2}})
    stack.wait_until_ingested()
    message = dlq_message(stack, event_id=first["id"])
    assert message["kind"] == "conflict"
    assert (message["recorded_event"]["payload"], message["event"]["payload"]) == ({"n": 1}, {"n": 2})
    assert len(receiver.calls("/alpha", id=first["id"])) == 1


def test_an_exhausted_delivery_reaches_the_sqs_dead_letter_queue(stack, receiver):
    receiver.answer("/failing", 500)
    sent = event("test.doomed", {"n": 1})
    stack.put(sent)
    message = dlq_message(stack, event_id=sent["id"])
    calls = receiver.calls("/failing", id=sent["id"])
    assert [call.headers["webhook-id"] for call in calls] == [message["id"]] * 2
    assert (message["consumer"], message["reason"], message["attempts"]) == ("failing", "HTTP 500", 2)
    assert message["event"]["payload"] == {"n": 1}


def test_a_scrubbed_path_reaches_only_the_privileged_consumer(stack, receiver):
    payload = {"secret": "s", "findings": [{"path": "/etc", "line": 3}]}
    sent = event("test.sensitive", payload)
    stack.put(sent)
    assert receiver.wait_for("/alpha", id=sent["id"])[0].json["payload"] == {"findings": [{"line": 3}]}
    assert receiver.wait_for("/trusted", id=sent["id"])[0].json["payload"] == payload


def test_no_more_calls_are_open_than_max_in_flight(stack, receiver):
    receiver.answer("/capped", Answer(delay=0.05))
    correlation_id = event()["correlation_id"]
    stack.put(*(event("test.capped", correlation_id=correlation_id) for _ in range(40)))
    receiver.wait_for("/capped", 40, correlation_id=correlation_id)
    assert receiver.most_at_once["/capped"] <= 2


def test_a_missing_secret_holds_deliveries_and_no_secret_or_payload_is_logged(stack, receiver):
    sent = event("test.guarded", {"private": "payload-text-7781"})
    stack.put(sent)
    wait_until(lambda: "secret guarded-token is not set" in stack.logs("relay"), "the secret to be named")
    stack.cli("secret", "set", "guarded-token", input="token-text-5521\n")
    [call] = receiver.wait_for("/guarded", id=sent["id"])
    assert call.headers["x-token"] == "token-text-5521"
    logs = stack.logs("ingest") + stack.logs("relay")
    assert sent["correlation_id"] in logs
    assert "token-text-5521" not in logs and "payload-text-7781" not in logs
