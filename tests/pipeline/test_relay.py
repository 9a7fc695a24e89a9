"""A delivery is called once, retried by its route's policy, and dead-lettered when that is spent."""

import json
import threading
from email.utils import formatdate

import pytest
from standardwebhooks import Webhook

from factbus.aws.queues import Message
from factbus.delivery.relay import Relay
from factbus.delivery.reports import report
from factbus.domain.signing import signing_secret
from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.receiver import Answer


def one_consumer(bus, retry=None, **fields):
    consumers = {"only": {"type": "webhook", "url": "${RECEIVER_URL}/only", **fields}}
    bus.deploy(
        consumers=consumers,
        routes=[{"name": "r", "match": {"events": "test.*"}, "to": "only", "retry": retry}],
    )


def rung(bus, consumer, *details):
    bus.put(*details)
    bus.ingest()
    bodies = map(json.dumps, bus.messages(bus.queue_of(consumer)))
    return [Message("queue", str(n), "receipt", body, 0, 1, {}) for n, body in enumerate(bodies)]


def test_a_repeated_doorbell_makes_no_second_call(bus, receiver):
    [bell] = rung(bus, "alpha", event("test.single"))
    bus.add_message(bus.queue_of("alpha"), bell.body)
    bus.run()
    bus.add_message(bus.queue_of("alpha"), bell.body)
    bus.run(60, step=20)
    assert len(receiver.calls("/alpha")) == 1
    assert bus.messages(bus.queue_of("alpha")) == []


def test_a_doorbell_heard_during_the_call_waits_for_the_lease(bus, receiver):
    release = threading.Event()
    receiver.answer("/alpha", Answer(gate=release))
    bells = rung(bus, "alpha", event("test.single"))
    first = threading.Thread(target=Relay(bus.new_stack()).handle, args=(bells, bus.clock() + 330))
    first.start()
    receiver.wait_for("/alpha")
    again = Relay(bus.new_stack()).handle(bells, bus.clock() + 330)
    release.set()
    first.join()
    assert again["0"] > 10
    assert len(receiver.calls("/alpha")) == 1


def test_a_batch_is_called_concurrently_within_its_share_of_max_in_flight(bus, receiver):
    one_consumer(bus, max_in_flight=8)
    together = threading.Barrier(4, timeout=20)
    receiver.answer("/only", lambda _: together.wait() * 0 + 200)
    bus.put(*(event("test.ping") for _ in range(8)))
    bus.run()
    assert (len(receiver.calls("/only")), receiver.most_at_once["/only"]) == (8, 4)
    assert len({call.connection for call in receiver.calls("/only")}) == 4


def test_a_batch_costs_two_writes_whatever_its_size(bus):
    bus.put(*(event("test.single") for _ in range(10)))
    bus.ingest()
    bus.relay()
    assert bus.dynamodb.calls["batch_execute_statement"] == 2


def test_no_call_starts_that_could_not_be_recorded_before_the_deadline(bus, receiver):
    bells = rung(bus, "capped", *(event("test.capped") for _ in range(5)))
    Relay(bus.new_stack()).handle(bells, bus.clock() + 45)
    assert (len(receiver.calls("/capped")), bus.doorbells("queue")) == (2, [3])


def test_retries_back_off_exponentially_under_one_key(bus, receiver):
    one_consumer(bus, retry={"attempts": 4, "backoff_seconds": 100})
    receiver.answer("/only", 500, 400, 404, 200)
    sent = event("test.ping")
    bus.put(sent)
    bus.run(900, step=5)
    delivery = bus.delivery(sent, "only")
    times = [step.at for step in delivery.steps]
    for wait, before, after in zip((100, 200, 400), times, times[1:], strict=False):
        assert 0.75 * wait <= after - before <= 1.25 * wait + 10
    assert (delivery.state, delivery.attempts) == ("completed", 4)
    assert {call.headers["webhook-id"] for call in receiver.calls("/only")} == {str(delivery.key)}


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True), (500, False)])
def test_retry_after_is_honoured(bus, receiver, status, as_date):
    after = formatdate(bus.clock() + 300, usegmt=True) if as_date else "300"
    receiver.answer("/flaky", Answer(status, headers={"Retry-After": after}), 200)
    bus.put(event("test.retried"))
    bus.run(280, step=40)
    assert len(receiver.calls("/flaky")) == 1
    bus.run(40, step=40)
    assert len(receiver.calls("/flaky")) == 2


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(500, "the event said text-41"), "HTTP 500"),
        (Answer(302, headers={"Location": "/elsewhere"}), "redirects are not followed"),
        (Answer(hang_up=True), "the connection broke"),
        (Answer(delay=1), "timed out"),
    ],
)
def test_a_failing_consumers_delivery_ends_in_the_dlq(bus, receiver, answer, reason):
    one_consumer(
        bus, retry={"attempts": 2, "backoff_seconds": 0}, timeout_seconds=0.3 if answer.delay else 10
    )
    receiver.answer("/only", answer)
    sent = event("test.ping", {"n": 1})
    bus.put(sent)
    bus.run(3)
    [message] = bus.messages(bus.names.dlq())
    assert (message["consumer"], message["attempts"], message["event"]["payload"]) == ("only", 2, {"n": 1})
    assert reason in message["reason"] and "text-41" not in message["reason"]
    assert (len(receiver.calls("/only")), receiver.calls("/elsewhere")) == (2, [])


def test_an_acknowledgement_with_no_way_to_learn_more_is_unconfirmed(bus, receiver):
    receiver.answer("/alpha", 202)
    sent = event("test.single")
    bus.put(sent)
    bus.run()
    delivery = bus.delivery(sent, "alpha")
    assert (delivery.state, bool(delivery.delivered_at), delivery.completed_at) == ("unconfirmed", True, None)


def test_a_consumer_that_reports_back_is_retried_when_no_report_comes(bus, receiver):
    one_consumer(bus, reports_back=True, completion_timeout="1m")
    receiver.answer("/only", 202)
    sent = event("test.ping")
    bus.put(sent)
    bus.run(50, step=10)
    assert (bus.delivery(sent, "only").state, len(receiver.calls("/only"))) == ("acknowledged", 1)
    bus.run(40, step=10)
    assert len(receiver.calls("/only")) == 2
    assert report(bus.stack, bus.key(sent, "only"), completed=True).state == "completed"


def test_a_lost_response_to_the_lease_still_makes_exactly_one_call(bus, receiver):
    def repeated_by_the_sdk(real):
        real()
        return real()

    sent = event("test.single")
    bus.put(sent)
    bus.dynamodb.fail("batch_execute_statement", repeated_by_the_sdk, repeated_by_the_sdk)
    bus.run()
    assert (bus.delivery(sent, "alpha").state, len(receiver.calls("/alpha"))) == ("completed", 1)


def test_throttling_after_the_call_does_not_repeat_it(bus, receiver):
    def throttled(_):
        return {"Responses": [{"Error": {"Code": "ThrottlingError"}}]}

    bus.put(event("test.single"))
    bus.dynamodb.fail(
        "batch_execute_statement", lambda real: real(), throttled, aws_error("ThrottlingException")
    )
    bus.run(120, step=60, sweeping=True)
    assert len(receiver.calls("/alpha")) == 1


def test_secrets_rotate_without_a_deploy_and_never_reach_a_row(bus, receiver):
    consumers = {"only": {"type": "webhook", "url": "${RECEIVER_URL}/only", "signing_secret": "key"}}
    consumers["only"]["auth"] = {"header": "X-Token", "secret": "token"}
    consumers["next"] = {"type": "webhook", "url": "${RECEIVER_URL}/next"}
    routes = [
        {"name": "work", "match": {"events": "test.*"}, "to": "only"},
        {
            "name": "then",
            "match": {"events": "system.delivery_completed", "payload": {"consumer": ["only"]}},
            "to": "next",
        },
    ]
    bus.deploy(consumers=consumers, routes=routes)
    receiver.answer("/only", lambda call: Answer(body={"echo": call.headers["x-token"]}))
    for token in ("first-token", "second-token"):
        key = signing_secret(f"key-{token}")
        bus.stack.secrets.put("token", token, overwrite=True)
        bus.stack.secrets.put("key", key, overwrite=True)
        bus.put(event("test.ping"))
        bus.run(20, step=20)
        call = receiver.calls("/only")[-1]
        assert call.headers["x-token"] == token
        Webhook(key).verify(call.body, call.headers)
        assert token not in repr(bus.rows()) and token.encode() not in receiver.calls("/next")[-1].body


def test_a_secret_that_no_header_can_hold_is_named_and_not_shown(bus, receiver):
    bus.stack.secrets.put("guarded-token", "top\r\nX-Injected: text-41", overwrite=True)
    sent = event("test.guarded")
    bus.put(sent)
    bus.run()
    delivery = bus.delivery(sent, "guarded")
    assert (delivery.state, delivery.attempts, receiver.calls("/guarded")) == ("waiting", 0, [])
    assert "guarded-token" in delivery.reason and "text-41" not in delivery.reason


@pytest.mark.parametrize("current", [1, 2])
def test_a_changed_row_names_the_format_of_the_release_that_changed_it(bus, monkeypatch, current):
    bus.put(event("test.single"))
    bus.ingest()
    monkeypatch.setattr("factbus.aws.partiql.FORMAT", current)
    bus.relay()
    [row] = (each for each in bus.rows() if each["pk"]["S"].startswith("D#"))
    assert ("completed" in row["doc"]["S"], row["v"]["N"]) == (True, str(current))


def test_a_message_of_a_newer_format_waits_for_a_newer_release_and_holds_up_no_other(bus, receiver):
    queues = [bus.queue_of("alpha"), bus.names.chores]
    for queue in queues:
        bus.add_message(queue, {"v": 99})
    bus.put(sent := event("test.single"))
    bus.run()
    assert [call.json["id"] for call in receiver.calls("/alpha")] == [sent["id"]]
    assert [bus.messages(queue) for queue in queues] == [[{"v": 99}]] * 2
