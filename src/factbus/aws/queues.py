"""SQS, by queue name. Every message is a JSON object with its format version as `v`."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
from botocore.exceptions import ClientError

from factbus.aws.all_of import all_of
from factbus.aws.clients import error_code
from factbus.aws.schema import FORMAT
from factbus.aws.table import NewerFormatError, chunks
from factbus.domain import jsontext
from factbus.errors import FactbusError

T = TypeVar("T")

LONGEST_DELAY = 900
FULL_BATCH = 10
DEAD_LETTER_SOURCE = "DeadLetterQueueSourceArn"
_BATCH_BYTES = 1_000_000
_WAITS = (0, 0.05, 0.2)  # before each try of the entries that SQS failed; the SDK repeats only whole calls
_NO_SUCH_QUEUE = ("AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist")


class SendError(FactbusError):
    """SQS did not take every message."""


class Outgoing(NamedTuple):
    content: object
    """Anything that encodes as a JSON object with at least one field."""
    delay: float = 0
    group: str | None = None
    """On a FIFO queue, with `unique`."""
    unique: str | None = None


class Message(NamedTuple):
    queue: str
    id: str
    receipt: str
    body: str
    sent_at: float
    receives: int
    attributes: Mapping[str, str]


class Depth(NamedTuple):
    visible: int
    in_flight: int


class _Result(NamedTuple):
    failed: list[dict[str, Any]]
    repeated: bool


class _Versioned(msgspec.Struct):
    v: int = FORMAT


def read_content(message: Message, kind: type[T]) -> T:
    if (found := msgspec.json.decode(message.body, type=_Versioned).v) > FORMAT:
        raise NewerFormatError(found)
    return msgspec.json.decode(message.body, type=kind)


def messages_of(lambda_event: Mapping[str, Any]) -> list[Message]:
    """The records of an SQS event, as Lambda passes them."""
    return [
        Message(
            queue=record["eventSourceARN"].rpartition(":")[2],
            id=record["messageId"],
            receipt=record["receiptHandle"],
            body=record["body"],
            sent_at=int(record["attributes"]["SentTimestamp"]) / 1000,
            receives=int(record["attributes"]["ApproximateReceiveCount"]),
            attributes={
                name: typed.get("stringValue") or ""
                for name, typed in (record.get("messageAttributes") or {}).items()
            }
            | {DEAD_LETTER_SOURCE: record["attributes"].get(DEAD_LETTER_SOURCE, "")},
        )
        for record in lambda_event["Records"]
    ]


class Queues:
    def __init__(self, client: Any, account: str) -> None:
        self._client = client
        self._prefix = f"{client.meta.endpoint_url.rstrip('/')}/{account}/"

    def url(self, queue: str) -> str:
        return self._prefix + queue

    def send(self, queue: str, messages: Sequence[Outgoing]) -> None:
        self._send(queue, messages)

    def send_one(self, queue: str, message: Outgoing) -> bool:
        """False if it took more than one try, so that the queue may hold it twice."""
        return self._send(queue, [message])

    def receive(self, queue: str, *, hide_for: float, wait: int = 1, most: int = FULL_BATCH) -> list[Message]:
        """With no wait, SQS samples its servers and may answer that a full queue is empty."""
        response = self._client.receive_message(
            QueueUrl=self.url(queue),
            MaxNumberOfMessages=most,
            VisibilityTimeout=math.ceil(hide_for),
            WaitTimeSeconds=wait,
            MessageSystemAttributeNames=["SentTimestamp", "ApproximateReceiveCount"],
        )
        return [
            Message(
                queue=queue,
                id=each["MessageId"],
                receipt=each["ReceiptHandle"],
                body=each["Body"],
                sent_at=int(each["Attributes"]["SentTimestamp"]) / 1000,
                receives=int(each["Attributes"]["ApproximateReceiveCount"]),
                attributes={},
            )
            for each in response.get("Messages", ())
        ]

    def delete(self, messages: Sequence[Message]) -> list[Message]:
        """Returns those that were not deleted."""
        return self._for_each(self._client.delete_message_batch, [(each, {}) for each in messages])

    def hide(self, waits: Sequence[tuple[Message, float]]) -> list[Message]:
        """Each message comes back after its seconds. Returns those that keep their old timeout."""
        entries = [(each, {"VisibilityTimeout": max(0, math.ceil(seconds))}) for each, seconds in waits]
        return self._for_each(self._client.change_message_visibility_batch, entries)

    def depth(self, queue: str) -> Depth | None:
        """None if there is no such queue."""
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        try:
            found = self._client.get_queue_attributes(QueueUrl=self.url(queue), AttributeNames=names)
        except ClientError as error:
            if error_code(error) in _NO_SUCH_QUEUE:
                return None
            raise
        return Depth(*(int(found["Attributes"][name]) for name in names))

    def _send(self, queue: str, messages: Sequence[Outgoing]) -> bool:
        entries = [_entry(number, each) for number, each in enumerate(messages)]
        batches = packed(entries, lambda entry: entry["MessageBody"])
        results = [self._persist(self._client.send_message_batch, queue, batch) for batch in batches]
        if failed := [failure for result in results for failure in result.failed]:
            raise SendError(f"{queue} refused {len(failed)} of {len(messages)}: {failed[0]['Code']}")
        return not any(result.repeated for result in results)

    def _persist(self, call: Any, queue: str, batch: list[dict[str, Any]]) -> _Result:
        failures: dict[str, dict[str, Any]] = {}
        tries = 0
        for wait in _WAITS:
            time.sleep(wait)
            response = call(QueueUrl=self.url(queue), Entries=batch)
            tries += 1 + response.get("ResponseMetadata", {}).get("RetryAttempts", 0)
            for entry in batch:
                failures.pop(entry["Id"], None)
            failures |= {failure["Id"]: failure for failure in response.get("Failed", ())}
            passing = {number for number, failure in failures.items() if not failure.get("SenderFault")}
            if not (batch := [entry for entry in batch if entry["Id"] in passing]):
                break
        return _Result(list(failures.values()), repeated=tries > 1)

    def _for_each(self, call: Any, entries: Sequence[tuple[Message, dict[str, int]]]) -> list[Message]:
        def refused(chunk: Sequence[tuple[Message, dict[str, int]]]) -> list[Message]:
            batch = [
                {"Id": str(number), "ReceiptHandle": message.receipt, **more}
                for number, (message, more) in enumerate(chunk)
            ]
            return [
                chunk[int(each["Id"])][0] for each in self._persist(call, chunk[0][0].queue, batch).failed
            ]

        queues = {message.queue for message, _ in entries}
        by_queue = ([entry for entry in entries if entry[0].queue == queue] for queue in queues)
        batches = [chunk for own in by_queue for chunk in chunks(own, FULL_BATCH)]
        return [message for failed in all_of(refused, batches) for message in failed]


def body_of(content: object) -> str:
    text = f'{{"v":{FORMAT},{jsontext.dumps(content)[1:].decode()}'
    # SQS forbids these two characters. They can only stand inside a JSON string, where an escape will do.
    return text.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def packed(items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    """In tens, or fewer where those would not fit a request."""
    batch: list[T] = []
    room = _BATCH_BYTES
    for item in items:
        size = len(text_of(item).encode())
        if batch and (len(batch) == FULL_BATCH or size > room):
            yield batch
            batch, room = [], _BATCH_BYTES
        batch.append(item)
        room -= size
    if batch:
        yield batch


def _entry(number: int, message: Outgoing) -> dict[str, Any]:
    entry: dict[str, Any] = {"Id": str(number), "MessageBody": body_of(message.content)}
    if message.delay > 0:
        entry["DelaySeconds"] = min(math.ceil(message.delay), LONGEST_DELAY)
    if message.group:
        entry |= {"MessageGroupId": message.group, "MessageDeduplicationId": message.unique}
    return entry
