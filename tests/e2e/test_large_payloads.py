"""Large payloads through the deployed stack. test_agents.py follows one to an agent."""

import os

from factbus import Publisher
from factbus.aws.stack import Stack
from factbus.domain.dead_letter import LetterFilter
from factbus.domain.payload_ref import upload_key
from tests.support.deployed import event
from tests.support.waiting import wait_until


def test_a_10_mib_payload_arrives_intact_at_a_webhook(stack, receiver):
    payload = {"text": os.urandom(5 * 2**20).hex(), "odd": ["é \U0001f680 \uffff", 2**70], "secret": "s"}
    sent = Publisher("tests", stack.names.stage, clients=stack.clients).emit("test.sensitive", payload)
    [whole] = receiver.wait_for("/trusted", id=sent.event.id)
    [scrubbed] = receiver.wait_for("/alpha", id=sent.event.id)
    intact = whole.json["payload"] == payload == {**scrubbed.json["payload"], "secret": "s"}
    assert intact and "secret" not in scrubbed.json["payload"]  # pytest's diff of 10 MiB would take minutes


def test_a_large_payload_by_plain_put_events_arrives_intact(stack, receiver):
    stack.put(detail := event("test.single", {"text": os.urandom(450_000).hex()}))
    [call] = receiver.wait_for("/alpha", id=detail["id"])
    intact = call.json["payload"] == detail["payload"]
    assert intact


def test_a_dangling_ref_is_dead_lettered_and_no_consumer_is_called(stack, receiver):
    store, detail = Stack(stack.clients, stack.manifest), event("test.single")
    del detail["payload"]
    stack.put(detail | {"$ref": store.blobs.url(upload_key("tests", "test.single", os.urandom(8)))})

    def letters():
        rejected = store.dead_letters.find(LetterFilter(kind="rejected"), store.now())
        return [each for each in rejected if each.event_id == detail["id"]]

    [letter] = wait_until(letters)
    assert letter.reason == "$ref: the object does not exist"
    assert receiver.calls("/alpha", id=detail["id"]) == []
