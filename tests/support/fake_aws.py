"""What moto lacks for the fast tests: queues on a clock that a test can move, batched PartiQL, and faults."""

import json
import re
import threading
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass
from types import SimpleNamespace

from botocore.exceptions import ClientError


class Clock:
    def __init__(self):
        self.ahead = 0.0

    def __call__(self):
        return time.time() + self.ahead


def aws_error(code, operation="Call", **more):
    return ClientError({"Error": {"Code": code, "Message": code}, **more}, operation)


def cancelled(*codes):
    return aws_error("TransactionCanceledException", CancellationReasons=[{"Code": code} for code in codes])


class Faulty:
    """Wraps a client: counts its calls, takes them one at a time, and fails those it is told to."""

    def __init__(self, client):
        self._client, self._lock = client, threading.RLock()
        self._faults = defaultdict(list)
        self.calls = Counter()
        self.meta = client.meta

    def fail(self, method, *faults):
        """A fault is an exception, or a function that takes the real call and stands in for it."""
        self._faults[method] += faults

    def heal(self):
        self._faults.clear()

    def __getattr__(self, method):
        def call(*args, **request):
            with self._lock:
                self.calls[method] += 1
                fault = self._faults[method].pop(0) if self._faults[method] else lambda real: real()
                if isinstance(fault, BaseException):
                    raise fault
                return fault(lambda: getattr(self._client, method)(*args, **request))

        return call


def key_of(request):
    """The row that a PartiQL statement writes."""
    if request["Statement"].startswith("INSERT"):
        return {name: _inserted(request)[name] for name in ("pk", "sk")}
    return dict(zip(("pk", "sk"), request["Parameters"][-3:-1], strict=True))


def _inserted(request):
    return dict(zip(re.findall(r"'(\w+)':", request["Statement"]), request["Parameters"], strict=True))


class WithPartiQL:
    """Runs the two shapes of statement that factbus sends as the writes that they stand for."""

    def __init__(self, client):
        self._client = client

    def __getattr__(self, name):
        return getattr(self._client, name)

    def batch_execute_statement(self, Statements):  # noqa: N803 - boto's name
        keys = [json.dumps(key_of(each)) for each in Statements]
        if len(Statements) > 25 or len(set(keys)) < len(keys):
            raise aws_error("ValidationException")
        return {"Responses": [self._execute(each) for each in Statements]}

    def _execute(self, request):
        statement, parameters = request["Statement"], request["Parameters"]
        table = re.search('"(.+?)"', statement)[1]
        item = self._client.get_item(TableName=table, Key=key_of(request)).get("Item")
        if statement.startswith("INSERT"):
            if item:
                return {"Error": {"Code": "DuplicateItem"}}
            self._client.put_item(TableName=table, Item=_inserted(request))
            return {}
        *values, _, _, revision = parameters
        if item is None or item["rev"] != revision:
            return {"Error": {"Code": "ConditionalCheckFailed", **({"Item": item} if item else {})}}
        item |= dict(zip(re.findall(r'SET "(\w+)"', statement), values, strict=True))
        removed = re.findall(r'REMOVE "(\w+)"', statement)
        self._client.put_item(TableName=table, Item={k: v for k, v in item.items() if k not in removed})
        return {}


@dataclass
class Queued:
    id: str
    body: str
    sent_at: float
    visible_at: float
    group: str | None
    receives: int = 0


class FakeSqs:
    meta = SimpleNamespace(endpoint_url="http://127.0.0.1")

    def __init__(self, clock):
        self._clock = clock
        self.queues = defaultdict(list)

    def add(self, queue, body, delay=0, group=None):
        assert len(body.encode()) <= 2**20 and not re.search("[\x00-\x08\ufffe\uffff]", body)
        now = self._clock()
        self.queues[queue].append(Queued(str(uuid.uuid4()), body, now, now + delay, group))

    def send_message_batch(self, **request):
        assert len(request["Entries"]) <= 10
        for entry in request["Entries"]:
            delay, group = entry.get("DelaySeconds", 0), entry.get("MessageGroupId")
            self.add(self._name(request), entry["MessageBody"], delay, group)
        return {}

    def receive_message(self, **request):
        now, queue = self._clock(), self.queues[self._name(request)]
        blocked = {None} ^ {None, *(each.group for each in queue if each.visible_at > now)}
        found = [each for each in queue if each.visible_at <= now and each.group not in blocked]
        found = found[: request["MaxNumberOfMessages"]]
        for each in found:
            each.receives, each.visible_at = each.receives + 1, now + request["VisibilityTimeout"]
        return {"Messages": list(map(self._received, found))}

    def delete_message_batch(self, **request):
        gone, queue = {entry["ReceiptHandle"] for entry in request["Entries"]}, self._name(request)
        self.queues[queue] = [each for each in self.queues[queue] if each.id not in gone]
        return {}

    def change_message_visibility_batch(self, **request):
        waits = {entry["ReceiptHandle"]: entry["VisibilityTimeout"] for entry in request["Entries"]}
        for each in self.queues[self._name(request)]:
            if each.id in waits:
                each.visible_at = self._clock() + waits[each.id]
        return {}

    def get_queue_attributes(self, **request):
        queue = self.queues[self._name(request)]
        visible = sum(each.visible_at <= self._clock() for each in queue)
        counts = {"": visible, "NotVisible": len(queue) - visible}
        return {"Attributes": {f"ApproximateNumberOfMessages{kind}": str(n) for kind, n in counts.items()}}

    @staticmethod
    def _received(queued):
        return {
            "MessageId": queued.id,
            "ReceiptHandle": queued.id,
            "Body": queued.body,
            "Attributes": {
                "SentTimestamp": str(int(queued.sent_at * 1000)),
                "ApproximateReceiveCount": str(queued.receives),
            },
        }

    @staticmethod
    def _name(request):
        return request["QueueUrl"].rpartition("/")[2]


class FakeBus:
    """Hands each event to the normal intake, and again to the catch-all."""

    meta = SimpleNamespace(region_name="us-east-1")

    def __init__(self, sqs, names):
        self._sqs, self._names = sqs, names

    def describe_event_bus(self, **_):
        return {}

    def put_events(self, **request):
        ids = [str(uuid.uuid4()) for _ in request["Entries"]]
        for bus_id, entry in zip(ids, request["Entries"], strict=True):
            head = {
                "version": "0",
                "id": bus_id,
                "detail-type": entry["DetailType"],
                "source": entry["Source"],
            }
            body = f'{json.dumps(head)[:-1]}, "detail": {entry["Detail"]}}}'
            self._sqs.add(self._names.intake("normal"), body)
            self._sqs.add(self._names.intake("catch-all"), body, delay=2)
        return {"FailedEntryCount": 0, "Entries": [{"EventId": bus_id} for bus_id in ids]}
