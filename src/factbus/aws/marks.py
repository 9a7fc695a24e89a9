"""Small facts about the stack itself, in the state table: pk is the kind of mark, sk its name."""

from typing import Literal

from factbus.aws.schema import TTL_ATTRIBUTE
from factbus.aws.table import Table, new_revision

Kind = Literal[
    "heartbeat",  # the id of a heartbeat that the stack or an operator sent
    "lock",  # a job that must not run twice at once
    "retired",  # a consumer that was removed, and may still have open deliveries
]


class Marks:
    def __init__(self, table: Table) -> None:
        self._table = table

    def set(self, kind: Kind, name: str, now: float, seconds: float | None = None) -> None:
        row = {"pk": kind, "sk": name, "at": now, TTL_ATTRIBUTE: int(now + seconds) if seconds else None}
        self._table.write(self._table.putting(row))

    def has(self, kind: Kind, name: str) -> bool:
        return self._table.get({"pk": kind, "sk": name}) is not None

    def all(self, kind: Kind) -> dict[str, float]:
        """When each was set, by name."""
        return {row["sk"]: row["at"] for row in self._table.query("#pk = :kind", {"kind": kind})}

    def clear(self, kind: Kind, name: str) -> None:
        self._table.write(self._table.deleting({"pk": kind, "sk": name}))

    def lock(self, name: str, now: float, until: float) -> bool:
        """False while someone else holds it. Release it with `clear`."""
        row = {"pk": "lock", "sk": name, "at": until, "holder": new_revision()}
        free = "attribute_not_exists(#pk) OR #at < :now OR #holder = :holder"
        return self._table.write(self._table.putting(row, free, {"now": now, "holder": row["holder"]}))
