"""Deliveries in the facts table.

pk                       sk              by_due, while open       once ended, until wrapped up
D#<consumer>#<fact key>  event | audit   W#<consumer>#<shard>     E#<shard>

The consumer leads the key, so that IAM can confine a worker to its own rows.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from factbus.aws import partiql
from factbus.aws.schema import BY_DUE, TTL_ATTRIBUTE, delivery_key_prefix
from factbus.aws.table import Row, Table, Write, new_revision
from factbus.domain import jsontext
from factbus.domain.delivery import Delivery, DeliveryKey

_SHARDS = "0123"
_decoder = msgspec.json.Decoder(Delivery)


class Swap(NamedTuple):
    won: bool
    current: Delivery | None
    """What the row holds now. None if it is gone."""


class Due(NamedTuple):
    key: DeliveryKey
    due: float


class Deliveries:
    def __init__(self, table: Table) -> None:
        self._table = table

    def creating(self, delivery: Delivery, *, only_if_new: bool = False) -> tuple[Delivery, Write]:
        """The delivery as it will be stored, and the item of a transaction that stores it."""
        stored = replace(delivery, revision=new_revision())
        when = "attribute_not_exists(#pk)" if only_if_new else None
        return stored, self._table.putting({**_key(stored.key), **_attributes(stored)}, when)

    def replacing(self, before: Delivery, after: Delivery) -> tuple[Delivery, Write]:
        stored = replace(after, revision=new_revision())
        row = {**_key(stored.key), **_attributes(stored)}
        return stored, self._table.putting(row, "#rev = :rev", {"rev": before.revision})

    def get(self, key: DeliveryKey) -> Delivery | None:
        row = self._table.get(_key(key))
        return _delivery(row) if row else None

    def get_many(self, keys: Iterable[DeliveryKey]) -> dict[DeliveryKey, Delivery]:
        return {each.key: each for each in map(_delivery, self._table.get_many(map(_key, keys)))}

    def swap(self, changes: Sequence[tuple[Delivery, Delivery]]) -> list[Swap | None]:
        """Writes each `after` whose `before` is still current. None is for one that was refused."""
        stored = [replace(after, revision=new_revision()) for _, after in changes]
        statements = [self._statement(before, new) for (before, _), new in zip(changes, stored, strict=True)]
        return list(map(_swap, partiql.execute(self._table, statements), stored))

    def waiting(self, consumer: str, until: float | None = None, page: int = 500) -> Iterator[Due]:
        """A consumer's open deliveries that are due by then, the longest overdue first."""
        return self._due((f"W#{consumer}#{shard}" for shard in _SHARDS), until, page)

    def to_wrap_up(self, until: float) -> Iterator[Due]:
        return self._due((f"E#{shard}" for shard in _SHARDS), until, 500)

    def _due(self, lanes: Iterable[str], until: float | None, page: int) -> Iterator[Due]:
        entries = self._table.merged(BY_DUE, lanes, (None, until), page=page)
        return (Due(_delivery_key(entry), entry["due"]) for entry in entries)

    def _statement(self, before: Delivery, after: Delivery) -> partiql.Statement:
        stood = _index_attributes(before).items()
        changes = {name: value for name, value in _attributes(after).items() if (name, value) not in stood}
        return partiql.updating(self._table, _key(before.key), before.revision, changes)


def _swap(outcome: partiql.Outcome | None, written: Delivery) -> Swap | None:
    if outcome is None:
        return None
    if outcome.written:
        return Swap(True, written)
    return Swap(False, _delivery(outcome.found) if outcome.found else None)


def _key(key: DeliveryKey) -> Row:
    return {"pk": delivery_key_prefix(key.consumer) + key.fact, "sk": "audit" if key.audit else "event"}


def _delivery_key(row: Row) -> DeliveryKey:
    _, consumer, fact = row["pk"].split("#")
    return DeliveryKey(fact, consumer, row["sk"] == "audit")


def _attributes(delivery: Delivery) -> Row:
    return {"rev": delivery.revision, "doc": jsontext.dumps(delivery).decode(), **_index_attributes(delivery)}


def _index_attributes(delivery: Delivery) -> Row:
    """What the due index and the TTL go by."""
    shard = _SHARDS[int(delivery.key.fact[-2:], 16) % len(_SHARDS)]
    lane = f"W#{delivery.consumer}#{shard}" if delivery.is_open else f"E#{shard}"
    finished = delivery.due is None
    return {
        "lane": None if finished else lane,
        "due": delivery.due,
        TTL_ATTRIBUTE: int(delivery.kept_until) if finished else None,
    }


def _delivery(row: Row) -> Delivery:
    # A worker can write its rows' documents but not their keys, so only the key says whose fact it is.
    return replace(_decoder.decode(row["doc"]), key=_delivery_key(row), revision=row["rev"])
