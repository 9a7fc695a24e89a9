"""Dead letters in the facts table. `open` is the letter's side: open or closed.

pk       sk      by_time                by_group                   by_alias                   by_due
L#<id>   letter  L#open#<kind>#<shard>  L#open#<consumer>#<shard>  L#open#<category>#<shard>  L

A letter is due while its SQS queue does not yet agree with it.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import get_args

import msgspec
from msgspec.structs import replace

from factbus.aws import partiql
from factbus.aws.blobs import Blobs
from factbus.aws.schema import BY_ALIAS, BY_DUE, BY_GROUP, BY_TIME, TTL_ATTRIBUTE
from factbus.aws.table import Row, StoreBusyError, Table, Write, new_revision
from factbus.domain import jsontext
from factbus.domain.dead_letter import OPEN_STATUSES, Contents, DeadLetter, Kind, LetterFilter, Status

_SHARDS = (0, 1)
_INLINE_BYTES = 16 * 1024  # every change of status pays for the whole row
_WITHOUT_CONTENTS = "#pk, #doc, #v"

Position = tuple[float, str]
"""Where a listing stands: the last letter's `last_failed_at` and id."""


class DeadLetters:
    def __init__(self, table: Table, blobs: Blobs) -> None:
        self._table = table
        self._blobs = blobs

    def put(
        self, letter: DeadLetter, contents: Contents, now: float, *, over: DeadLetter | None = None
    ) -> DeadLetter | None:
        """Stores a new letter, or a new death `over` an earlier one. None if another writer was first."""
        stored = replace(letter, revision=new_revision())
        packed = zlib.compress(jsontext.dumps(contents), 1)
        row = {**_key(letter.id), **_attributes(stored, now)}
        if len(packed) > _INLINE_BYTES:
            row["contents_key"] = self._blobs.keep(packed, letter.expires_at - now)
        else:
            row["contents"] = packed
        when = "#rev IN (:rev, :own)" if over else "attribute_not_exists(#pk) OR #rev = :own"
        values = {"rev": over.revision if over else None, "own": stored.revision}
        return stored if self._table.write(self._table.putting(row, when, values)) else None

    def change(self, before: DeadLetter, after: DeadLetter, now: float) -> bool:
        """False if the letter has changed since it was read."""
        return self.change_many([(before, after)], now)[0]

    def change_many(self, changes: Sequence[tuple[DeadLetter, DeadLetter]], now: float) -> list[bool]:
        """Each on its own, and 25 to a call."""
        statements = [
            partiql.updating(self._table, _key(before.id), before.revision, _revised(after, now))
            for before, after in changes
        ]
        outcomes = list(filter(None, partiql.execute(self._table, statements)))
        if len(outcomes) < len(changes):
            raise StoreBusyError
        return [outcome.written for outcome in outcomes]

    def changing(self, before: DeadLetter, after: DeadLetter, now: float) -> Write:
        """As an item of a transaction."""
        attributes = _revised(after, now)
        update = "SET " + ", ".join(f"#{n} = :{n}" for n, value in attributes.items() if value is not None)
        if removed := [f"#{name}" for name, value in attributes.items() if value is None]:
            update += " REMOVE " + ", ".join(removed)
        values = {**attributes, "before": before.revision}
        return self._table.updating(_key(before.id), update, values, "#rev = :before")

    def get(self, letter_id: str) -> DeadLetter | None:
        return self.get_many([letter_id]).get(letter_id)

    def get_many(self, ids: Iterable[str]) -> dict[str, DeadLetter]:
        rows = self._table.get_many(map(_key, ids), only=_WITHOUT_CONTENTS)
        letters = (msgspec.json.decode(row["doc"], type=DeadLetter) for row in rows)
        return {letter.id: letter for letter in letters}

    def contents(self, letter_id: str) -> Contents:
        row = self._table.get(_key(letter_id))
        if row is None:
            return Contents()
        packed = row.get("contents") or self._blobs.get(row["contents_key"])
        return msgspec.json.decode(zlib.decompress(packed), type=Contents)

    def find(
        self, wanted: LetterFilter, now: float, *, after: Position | None = None, page: int = 100
    ) -> Iterator[DeadLetter]:
        """The latest death first. Expired rows linger in the table, and are left out."""
        entries = self._entries(wanted, after, page)
        while ids := [entry["pk"][2:] for entry in islice(entries, page)]:
            letters = self.get_many(ids)
            for letter in filter(None, map(letters.get, ids)):
                if letter.status in wanted.statuses and letter.expires_at > now:
                    yield letter

    def out_of_step(self, until: float) -> Iterator[str]:
        """The ids of letters whose SQS message is yet to be sent or removed."""
        return (entry["pk"][2:] for entry in self._table.merged(BY_DUE, ["L"], (None, until)))

    def _entries(self, wanted: LetterFilter, after: Position | None, page: int) -> Iterator[Row]:
        subjects: Sequence[str]
        if wanted.consumer:
            index, subjects = BY_GROUP, [wanted.consumer]
        elif wanted.category:
            index, subjects = BY_ALIAS, [wanted.category]
        else:
            index, subjects = BY_TIME, [wanted.kind] if wanted.kind else get_args(Kind)
        sides = sorted(set(map(_side, wanted.statuses)))
        partitions = (f"L#{side}#{each}#{n}" for side in sides for each in subjects for n in _SHARDS)
        until = min(after[0], wanted.until or after[0]) if after else wanted.until
        entries = self._table.merged(index, partitions, (wanted.since, until), newest_first=True, page=page)
        for entry in _ties_by_id(entries):
            if (
                entry["status"] in wanted.statuses
                and wanted.kind in (None, entry["kind"])
                and wanted.category in (None, entry.get("category"))
                and (after is None or (entry["at"], entry["pk"][2:]) < after)
            ):
                yield entry


def _ties_by_id(entries: Iterator[Row]) -> Iterator[Row]:
    """Letters that died in the same millisecond get a fixed order, so that a page can end among them."""
    for _, tied in groupby(entries, key=lambda entry: entry["at"]):
        yield from sorted(tied, key=lambda entry: entry["pk"], reverse=True)


def _key(letter_id: str) -> Row:
    return {"pk": f"L#{letter_id}", "sk": "letter"}


def _side(status: Status) -> str:
    return "open" if status in OPEN_STATUSES else "closed"


def _revised(letter: DeadLetter, now: float) -> Row:
    return _attributes(replace(letter, revision=new_revision()), now)


def _attributes(letter: DeadLetter, now: float) -> Row:
    def partition(subject: str | None) -> str | None:
        shard = zlib.crc32(letter.id.encode()) % len(_SHARDS)
        return f"L#{_side(letter.status)}#{subject}#{shard}" if subject else None

    in_step = letter.queued_round == letter.wanted_round
    return {
        "rev": letter.revision,
        "doc": jsontext.dumps(letter).decode(),
        "kind": letter.kind,
        "status": letter.status,
        "category": letter.category,
        "at": letter.last_failed_at,
        "k1": partition(letter.kind),
        "k2": partition(letter.consumer),
        "k3": partition(letter.category),
        "lane": None if in_step else "L",
        "due": None if in_step else now,
        TTL_ATTRIBUTE: None if letter.status == "retrying" else int(letter.expires_at),
    }
