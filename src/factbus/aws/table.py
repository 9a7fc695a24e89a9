"""A DynamoDB table in plain Python values, with the paging and retries that the SDK leaves to its caller."""

import base64
import heapq
import random
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from botocore.exceptions import ClientError

from factbus.aws.clients import error_code
from factbus.aws.schema import FORMAT, Index
from factbus.errors import FactbusError

Row = dict[str, Any]
Write = dict[str, Any]
"""One item of a transaction."""

TRANSACTION_ITEMS = 100
_TRIES = 6
_PASSING_REASONS = {"None", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"}


class StoreBusyError(FactbusError):
    """DynamoDB kept throttling or reporting conflicts. Nothing was lost."""

    def __init__(self, what: str = "DynamoDB is throttling, or these rows are contended; try again") -> None:
        super().__init__(what)


class NewerFormatError(FactbusError):
    def __init__(self, found: object) -> None:
        super().__init__(f"stored in format {found}, and this factbus reads {FORMAT}: upgrade factbus")


class ConditionFailedError(Exception):
    """A transaction was cancelled by its conditions."""

    def __init__(self, rows: dict[int, Row | None]) -> None:
        super().__init__(f"the conditions of items {sorted(rows)} failed")
        self.rows = rows
        """By position in the transaction: the row that stood there."""


def encode(value: object) -> dict[str, Any]:
    match value:
        case str():
            return {"S": value}
        case bool():
            return {"BOOL": value}
        case int() | float():
            return {"N": str(round(value, 3))}
        case bytes():
            return {"B": value}
        case set():
            return {"SS": sorted(value)}
    raise TypeError(f"a row cannot hold a {type(value).__name__}")


def encode_row(row: Mapping[str, object]) -> Row:
    return {name: encode(value) for name, value in row.items() if value is not None}


def decode_row(item: Mapping[str, Mapping[str, Any]]) -> Row:
    row: Row = {}
    for name, typed in item.items():
        [(kind, value)] = typed.items()
        if kind == "N":
            value = float(value) if "." in value else int(value)
        elif kind == "B" and isinstance(value, str):
            value = base64.b64decode(value)
        row[name] = value
    if row.get("v", FORMAT) > FORMAT:
        raise NewerFormatError(row["v"])
    return row


def new_revision() -> str:
    """Random, so that a writer whose response was lost can tell its own write from another's."""
    return secrets.token_urlsafe(6)


def tries(most: int = _TRIES) -> Iterator[int]:
    """Paces the repeats of a request that met a passing refusal, and raises after the last."""
    for number in range(most):
        yield number
        time.sleep(random.uniform(0, 0.02 * 2**number))
    raise StoreBusyError


def chunks(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _expressions(values: Mapping[str, object] | None, *texts: str | None) -> dict[str, Any]:
    """In an expression, `#name` is the attribute `name`, and `:name` is `values["name"]`."""
    words = " ".join(filter(None, texts)).translate(str.maketrans("(),=", "    ")).split()
    names = {word: word[1:] for word in words if word.startswith("#")}
    used = {word: encode((values or {})[word[1:]]) for word in words if word.startswith(":")}
    parts = {"ExpressionAttributeNames": names, "ExpressionAttributeValues": used}
    return {key: part for key, part in parts.items() if part}


class Table:
    def __init__(self, client: Any, name: str) -> None:
        self.client = client
        self.name = name

    def get(self, key: Row) -> Row | None:
        item = self.client.get_item(TableName=self.name, Key=encode_row(key), ConsistentRead=True).get("Item")
        return decode_row(item) if item else None

    def get_many(self, keys: Iterable[Row], *, only: str = "", consistent: bool = True) -> list[Row]:
        """The rows that exist, in no order. `only` is a projection, such as `#pk, #doc`."""
        distinct = list({(key["pk"], key["sk"]): encode_row(key) for key in keys}.values())
        projection = {"ProjectionExpression": only, **_expressions(None, only)} if only else {}
        rows: list[Row] = []
        while distinct:
            for _ in tries():
                asked = distinct[:100]
                request = {"Keys": asked, "ConsistentRead": consistent, **projection}
                response = self.client.batch_get_item(RequestItems={self.name: request})
                rows.extend(map(decode_row, response["Responses"].get(self.name, ())))
                left = response.get("UnprocessedKeys", {}).get(self.name, {}).get("Keys", [])
                distinct[:100] = left
                if len(left) < len(asked):  # large rows come in parts, and that is no throttling
                    break
        return rows

    def query(
        self,
        condition: str,
        values: Mapping[str, object],
        *,
        index: Index | None = None,
        where: str | None = None,
        newest_first: bool = False,
        page: int | None = None,
    ) -> Iterator[Row]:
        """Reads a page at a time, and only as far as the caller goes."""
        request = {
            "TableName": self.name,
            "KeyConditionExpression": condition,
            "ScanIndexForward": not newest_first,
            **({"IndexName": index.name} if index else {"ConsistentRead": True}),
            **({"FilterExpression": where} if where else {}),
            **({"Limit": page} if page else {}),
            **_expressions(values, condition, where),
        }
        while True:
            response = self.client.query(**request)
            yield from map(decode_row, response["Items"])
            if "LastEvaluatedKey" not in response:
                return
            request["ExclusiveStartKey"] = response["LastEvaluatedKey"]

    def merged(
        self,
        index: Index,
        partitions: Iterable[str],
        span: tuple[float | None, float | None] = (None, None),
        *,
        where: str | None = None,
        values: Mapping[str, object] | None = None,
        newest_first: bool = False,
        page: int | None = None,
    ) -> Iterator[Row]:
        """Several partitions of an index as one, in the order of its sort key. `span` includes both ends."""
        low, high = span[0] or 0, 2**40 if span[1] is None else span[1]
        if low > high:
            return iter(())
        condition = f"#{index.partition_key} = :partition AND #{index.sort_key} BETWEEN :low AND :high"
        streams = (
            self.query(
                condition,
                {**(values or {}), "partition": partition, "low": low, "high": high},
                index=index,
                where=where,
                newest_first=newest_first,
                page=page,
            )
            for partition in partitions
        )
        return heapq.merge(*streams, key=lambda row: row[index.sort_key], reverse=newest_first)

    def putting(self, row: Row, when: str | None = None, values: Row | None = None) -> Write:
        return {"Put": {"Item": encode_row({**row, "v": FORMAT}), **self._conditional(when, values)}}

    def updating(self, key: Row, update: str, values: Row, when: str | None = None) -> Write:
        request = self._conditional(when, values, update)
        return {"Update": {"Key": encode_row(key), "UpdateExpression": update, **request}}

    def deleting(self, key: Row) -> Write:
        return {"Delete": {"TableName": self.name, "Key": encode_row(key)}}

    def write(self, write: Write) -> bool:
        """One write on its own. False if its condition failed."""
        [(verb, request)] = write.items()
        for _ in tries():
            try:
                getattr(self.client, f"{verb.lower()}_item")(**request)
            except ClientError as error:
                if error_code(error) == "ConditionalCheckFailedException":
                    return False
                if error_code(error) != "TransactionConflictException":
                    raise
            else:
                break
        return True

    def transact(self, writes: Sequence[Write], most_tries: int = _TRIES) -> None:
        """All or nothing. A conflict arrives in the same exception as a failed condition, so read why."""
        for _ in tries(most_tries):
            try:
                self.client.transact_write_items(TransactItems=writes)
            except ClientError as error:
                if error_code(error) != "TransactionCanceledException":
                    raise
                reasons: Any = error.response.get("CancellationReasons", ())
                failed = {
                    position: decode_row(reason["Item"]) if reason.get("Item") else None
                    for position, reason in enumerate(reasons)
                    if reason.get("Code") == "ConditionalCheckFailed"
                }
                if failed:
                    raise ConditionFailedError(failed) from error
                if not {reason.get("Code", "None") for reason in reasons} <= _PASSING_REASONS:
                    raise
            else:
                return

    def _conditional(self, when: str | None, values: Row | None, update: str | None = None) -> Row:
        condition = {"ConditionExpression": when, "ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
        return {"TableName": self.name, **(condition if when else {}), **_expressions(values, when, update)}
