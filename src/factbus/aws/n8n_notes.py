"""What factbus remembers of a consumer's n8n workflow, in the state table.

pk             sk
C#<consumer>   n8n-cursor    how far its executions have been counted
C#<consumer>   n8n-absence   since when its webhook has been missing from an n8n that is ready
"""

import msgspec

from factbus.aws.schema import consumer_state_key
from factbus.aws.table import Row, Table
from factbus.domain import jsontext
from factbus.domain.decision import Record


class Cursor(Record, frozen=True):
    workflow_id: str
    newest: int = 0
    """Every execution up to this id has been counted, but for the unfinished."""
    unfinished: tuple[int, ...] = ()


class N8nNotes:
    def __init__(self, table: Table, consumer: str) -> None:
        self._table = table
        self._pk = consumer_state_key(consumer)

    def cursor(self) -> Cursor | None:
        row = self._table.get(self._key("cursor"))
        return msgspec.json.decode(row["doc"], type=Cursor) if row else None

    def move_cursor(self, before: Cursor | None, after: Cursor) -> bool:
        """False if someone else has moved it."""
        row = {**self._key("cursor"), "doc": jsontext.dumps(after).decode()}
        when = "#doc = :doc" if before else "attribute_not_exists(#pk)"
        return self._table.write(self._table.putting(row, when, {"doc": jsontext.dumps(before).decode()}))

    def note_absence(self, now: float, longest_gap: float) -> float:
        """Returns for how many seconds the webhook has been missing, with no longer gap between looks."""
        row = self._table.get(self._key("absence")) or {}
        since: float = row["since"] if now - row.get("at", 0) <= longest_gap else now
        self._table.write(self._table.putting({**self._key("absence"), "since": since, "at": now}))
        return now - since

    def end_absence(self) -> None:
        self._table.write(self._table.putting(self._key("absence")))

    def _key(self, note: str) -> Row:
        return {"pk": self._pk, "sk": f"n8n-{note}"}
