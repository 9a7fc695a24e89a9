import hashlib
import json
from decimal import Decimal

import boto3
import pytest
from moto import mock_aws

from factbus import PayloadUploadError, Publisher
from factbus.domain import jsontext, limits
from factbus.domain.names import Names
from tests.producing.fake_bus import MANIFEST


@pytest.fixture
def received(moto_endpoints):
    """Returns the details that reached a moto bus."""
    with mock_aws():
        events, sqs = boto3.client("events"), boto3.client("sqs")
        boto3.client("s3").create_bucket(Bucket="uploads")
        manifest = json.dumps(MANIFEST | {"bucket": "uploads"})
        boto3.client("ssm").put_parameter(Name=Names().manifest_parameter, Value=manifest, Type="String")
        queue = sqs.create_queue(QueueName="seen")["QueueUrl"]
        events.create_event_bus(Name="factbus-dev")
        events.put_rule(Name="all", EventBusName="factbus-dev", EventPattern='{"source": ["scan/7"]}')
        target = {"Id": "seen", "Arn": "arn:aws:sqs:us-east-1:123456789012:seen"}
        events.put_targets(Rule="all", EventBusName="factbus-dev", Targets=[target])
        yield lambda: [
            jsontext.loads(message["Body"])["detail"]
            for message in sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10)["Messages"]
        ]


def of_size(size):
    return {"a": "x" * (size - len('{"a":""}'))}


def test_what_the_bus_cannot_carry_unchanged_travels_by_ref(received):
    payloads = [
        of_size(limits.INLINE_PAYLOAD_BYTES + 1),
        {"a": [2**63]},
        {"a": Decimal("0.12345678901234567890123")},
        {"a": "\uffff"},
    ]
    Publisher("scan/7").emit_many(("git.push", payload) for payload in payloads)

    for payload, detail in zip(payloads, received(), strict=True):
        key = detail["$ref"].removeprefix("s3://uploads/")
        stored = boto3.client("s3").get_object(Bucket="uploads", Key=key)["Body"].read()
        assert key == f"payloads/scan%2F7/git.push/{hashlib.sha256(stored).hexdigest()}"
        assert jsontext.loads(stored) == payload and "payload" not in detail


def test_everything_else_travels_inline(received):
    payloads = [of_size(limits.INLINE_PAYLOAD_BYTES), {"a": [2**63 - 1, -(2**63), 0.1, True, None]}]
    Publisher("scan/7").emit_many(("git.push", payload) for payload in payloads)
    assert [detail["payload"] for detail in received()] == payloads


def test_a_failed_upload_raises_and_holds_back_only_its_event(received):
    boto3.client("s3").delete_bucket(Bucket="uploads")
    with pytest.raises(PayloadUploadError, match="NoSuchBucket") as raised:
        Publisher("scan/7").emit_many([("git.push", {"a": 2**64}), ("git.commit", {})])
    assert [unsent.event.name for unsent in raised.value.unsent] == ["git.push"]
    assert [detail["type"] for detail in received()] == ["commit"]
