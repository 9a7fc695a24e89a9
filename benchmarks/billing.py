"""Counts what AWS would bill for the calls that pass through a client."""

import math
import re
import threading
from collections import Counter

from factbus.aws import schema
from tests.support.fake_aws import key_of

_SQS_CHUNK = 64 * 1024
_WRITES = {"put_item": "Item", "update_item": "Key", "delete_item": "Key"}


class Bill:
    def __init__(self) -> None:
        self.units: Counter[str] = Counter()
        self.calls: Counter[bool] = Counter()
        """By whether the main thread made them. The others overlap."""
        self.lock = threading.RLock()

    def note_call(self) -> None:
        self.calls[threading.current_thread() is threading.main_thread()] += 1


class _Billed:
    def __init__(self, client, bill: Bill) -> None:
        self._client, self._bill, self.meta = client, bill, client.meta

    def __getattr__(self, method: str):
        def call(**request):
            with self._bill.lock:
                self._bill.note_call()
                return self._count(method, request)

        return call


class BilledSqs(_Billed):
    def _count(self, method: str, request: dict):
        response = getattr(self._client, method)(**request)
        sent = [entry.get("MessageBody", "") for entry in request.get("Entries", ())]
        received = [message["Body"] for message in response.get("Messages", ())]
        self._bill.units["SQS requests"] += sqs_requests([*sent, *received])
        return response


def sqs_requests(bodies: list[str]) -> int:
    return math.ceil(sum(map(len, bodies)) / _SQS_CHUNK) or 1


class BilledDynamoDb(_Billed):
    """Write units come from each row before and after, so a write that its condition refuses counts too."""

    def _count(self, method: str, request: dict):
        rows = _rows_written(method, request)
        before = [self._read(*row) for row in rows]
        try:
            response = getattr(self._client, method)(**request)
        finally:
            for row, old in zip(rows, before, strict=True):
                self._count_write(old, self._read(*row), doubled=method == "transact_write_items")
        self._bill.units["read units"] += _read_units(method, request, response)
        return response

    def _read(self, table: str, item: dict) -> dict:
        key = {name: item[name] for name in (("pk", "sk") if "pk" in item else ("id",))}
        return self._client.get_item(TableName=table, Key=key).get("Item", {})

    def _count_write(self, old: dict, new: dict, *, doubled: bool) -> None:
        units = self._bill.units
        units["write units"] += (math.ceil(max(_size(old), _size(new)) / 1024) or 1) * (2 if doubled else 1)
        units["stored bytes"] += _stored(new) - _stored(old)
        for index in schema.INDEXES:
            was, now = _entry(index, old), _entry(index, new)
            moved = was and now and any(was[k] != now[k] for k in (index.partition_key, index.sort_key))
            units["write units"] += 2 if moved else was != now


def _rows_written(method: str, request: dict) -> list[tuple[str, dict]]:
    if method in _WRITES:
        return [(request["TableName"], request[_WRITES[method]])]
    if method == "transact_write_items":
        writes = [write for item in request["TransactItems"] for write in item.values()]
        return [(write["TableName"], write.get("Item") or write["Key"]) for write in writes]
    return [
        (re.search('"(.+?)"', each["Statement"])[1], key_of(each)) for each in request.get("Statements", ())
    ]


def _read_units(method: str, request: dict, response: dict) -> float:
    def units(size: int, asked: dict) -> float:
        return (math.ceil(size / 4096) or 1) * (1 if asked.get("ConsistentRead") else 0.5)

    if method == "batch_get_item":
        [(table, asked)] = request["RequestItems"].items()
        found = response["Responses"][table]
        absent = len(asked["Keys"]) - len(found)
        return sum(units(_size(item), asked) for item in found) + absent * units(0, asked)
    if method == "query":
        return units(sum(map(_size, response["Items"])), request)
    return units(_size(response.get("Item", {})), request) if method == "get_item" else 0


def _entry(index: schema.Index, item: dict) -> dict:
    if index.partition_key not in item or index.sort_key not in item:
        return {}
    kept = ("pk", "sk", index.partition_key, index.sort_key, *index.projected)
    return {name: item[name] for name in kept if name in item}


def _size(item: dict) -> int:
    return sum(
        len(name) + len(value if isinstance(value, bytes) else str(value).encode())
        for name, typed in item.items()
        for value in typed.values()
    )


def _stored(item: dict) -> int:
    """DynamoDB adds 100 bytes to each row and each index entry."""
    return sum(_size(each) + 100 for each in (item, *(_entry(i, item) for i in schema.INDEXES)) if each)
