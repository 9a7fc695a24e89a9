"""Payloads over 256 KB: stored, checked, filtered, scrubbed and rehydrated like any other."""

import hashlib
import json
import math

import pytest

from factbus import Publisher
from factbus.aws import schema
from factbus.domain import limits
from factbus.domain.fact import DAY
from factbus.domain.payload_ref import upload_key
from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.in_process import MANIFEST

FILLER = "x" * limits.INLINE_PAYLOAD_BYTES
TEXT = json.dumps({"filler": FILLER}).encode()


@pytest.fixture(autouse=True)
def _sdk_finds_the_bucket(monkeypatch):
    monkeypatch.setenv("FACTBUS_MANIFEST", json.dumps(vars(MANIFEST)))


def emit(bus, name, **payload):
    sent = Publisher("tests", clients=bus.clients).emit(name, {**payload, "filler": FILLER})
    bus.run()
    return sent.event.detail()


def stored(bus, key, body=TEXT):
    bus.clients["s3"].put_object(Bucket=MANIFEST.bucket, Key=key, Body=body)
    return bus.stack.blobs.url(key)


def uploaded(bus, body=TEXT, source="tests", name="test.single"):
    return stored(bus, upload_key(source, name, body), body)


def by_ref(ref):
    return {name: value for name, value in event("test.single").items() if name != "payload"} | {"$ref": ref}


def expire_uploads(bus):
    s3 = bus.clients["s3"]
    for each in s3.list_objects_v2(Bucket=MANIFEST.bucket, Prefix="payloads/")["Contents"]:
        s3.delete_object(Bucket=MANIFEST.bucket, Key=each["Key"])


def days_kept(key):
    [days] = (days for prefix, days in schema.EXPIRY_DAYS.items() if key.startswith(prefix))
    return days


def test_it_is_scrubbed_for_one_consumer_and_whole_for_another_and_neither_sees_a_ref(bus, receiver):
    emit(bus, "test.sensitive", secret="s")
    [scrubbed], [whole] = receiver.calls("/alpha"), receiver.calls("/trusted")
    assert scrubbed.json["payload"] == {"filler": FILLER}
    assert whole.json["payload"] == {"filler": FILLER, "secret": "s"}
    assert "$ref" not in scrubbed.json | whole.json


def test_it_is_validated_and_filtered(bus, receiver):
    _, critical, invalid = (emit(bus, "test.graded", severity=each) for each in ("low", "critical", "odd"))
    assert [call.json["id"] for call in receiver.calls("/beta")] == [critical["id"]]
    assert [(each.event_id, each.reason[:16]) for each in bus.letters()] == [
        (invalid["id"], "payload.severity")
    ]


def test_ingest_stores_what_came_by_plain_put_events_under_its_hash(bus, receiver):
    bus.put(detail := event("test.single", {"filler": FILLER * 3}))
    bus.run()
    key = bus.stack.blobs.key_of(bus.fact(detail).event.ref)
    body = bus.clients["s3"].get_object(Bucket=MANIFEST.bucket, Key=key)["Body"].read()
    assert key.endswith(hashlib.sha256(body).hexdigest())
    assert json.loads(body) == detail["payload"] == receiver.calls("/alpha")[0].json["payload"]


def test_the_same_content_inline_and_by_ref_is_one_fact(bus, receiver):
    first = by_ref(uploaded(bus))
    for detail in (first, event("test.single", json.loads(TEXT), id=first["id"])):
        bus.put(detail)
        bus.run()
    assert (len(receiver.calls("/alpha")), bus.letters()) == (1, [])


@pytest.mark.parametrize(
    ("make_ref", "reason"),
    [
        (lambda bus: bus.stack.blobs.url(upload_key("tests", "test.single", TEXT)), "does not exist"),
        (lambda bus: uploaded(bus).replace("s3://", "s3://another-", 1), "outside this stack's bucket"),
        (lambda bus: uploaded(bus, source="other"), "another source or type"),
        (lambda bus: uploaded(bus, name="test.sensitive"), "another source or type"),
        (lambda bus: bus.stack.blobs.url(bus.stack.blobs.keep(TEXT, 0)), "another source or type"),
        (lambda bus: stored(bus, upload_key("tests", "test.single", b"{}")), "SHA-256"),
        (lambda bus: uploaded(bus, b"[]"), "must hold a JSON object"),
        (lambda bus: uploaded(bus, b"{"), "not valid JSON"),
        (lambda bus: uploaded(bus, b"{}" + b" " * limits.PAYLOAD_BYTES), "over the limit of 16 MiB"),
    ],
    ids=["dangling", "bucket", "source", "type", "a fact's", "hash", "a list", "not JSON", "too large"],
)
def test_a_bad_ref_is_dead_lettered_and_no_consumer_is_called(bus, receiver, make_ref, reason):
    bus.put(detail := by_ref(make_ref(bus)))
    bus.run(3)
    [letter] = bus.letters()
    assert (letter.kind, bus.fact(detail), receiver.calls("/alpha")) == ("rejected", None, [])
    assert letter.reason.startswith("$ref: ") and reason in letter.reason


def test_an_outage_of_s3_delays_it_and_does_not_reject_it(bus, receiver):
    bus.put(event("test.unrouted"))
    bus.run(3)  # the functions now have their config, which is in S3 too
    bus.put(by_ref(uploaded(bus)))
    bus.clients["s3"].fail("get_object", *[aws_error("SlowDown")] * 2)
    bus.run(5)
    assert (len(receiver.calls("/alpha")), bus.letters()) == (1, [])


def test_a_facts_object_outlives_the_upload_the_fact_and_its_dead_letter(bus, receiver):
    types = {"doomed": {"schemas": {1: {"type": "object"}}}}
    routes = [{"name": "r", "match": {"events": "test.doomed"}, "to": "failing", "retry": {"attempts": 1}}]
    bus.apply(taxonomy={"test": {"types": types, "dead_letter_retention_days": 365}}, routes=routes)
    receiver.answer("/failing", 500)
    detail = emit(bus, "test.doomed")
    expire_uploads(bus)
    [letter], fact = bus.letters(), bus.fact(detail)
    key = bus.stack.blobs.key_of(fact.event.ref)
    assert days_kept(key) > math.ceil((letter.expires_at - bus.clock()) / DAY) == 365
    assert fact.expires_at >= letter.expires_at
    assert bus.stack.facts.whole_event(fact).payload == {"filler": FILLER}


def test_a_rejected_events_dead_letter_keeps_the_payload_past_its_upload(bus):
    emit(bus, "test.graded", severity="odd")
    expire_uploads(bus)
    [letter] = bus.letters()
    assert (
        json.loads(bus.stack.dead_letters.contents(letter.id).arrival.detail)["payload"]["filler"] == FILLER
    )
