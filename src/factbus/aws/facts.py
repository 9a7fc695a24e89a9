"""Facts and sightings in the facts table.

row        pk             sk                    by_time      by_group          by_alias
fact       F#<id hash>    F#<identity hash>     T#<shard>    <correlation id>  <bus id>
sighting   F#<id hash>    S#<bus id>                         <correlation id>  <bus id>
"""

import zlib
from collections.abc import Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from factbus.aws import partiql
from factbus.aws.blobs import Blobs
from factbus.aws.schema import BY_ALIAS, BY_GROUP, BY_TIME, TTL_ATTRIBUTE
from factbus.aws.table import ConditionFailedError, Row, Table, Write
from factbus.domain import jsontext, limits
from factbus.domain.decision import Decision, Record, Restrictions
from factbus.domain.event import Event
from factbus.domain.fact import ID_HASH_LENGTH, Fact, Sighting, id_hash
from factbus.domain.own_events import HEARTBEAT

_TIME_SHARDS = "01234567"  # an index partition takes 1,000 writes a second


class Known(NamedTuple):
    """Enough of a recorded fact to tell a copy, a duplicate and a conflict apart."""

    content: str
    bus_id: str


class Taken(NamedTuple):
    """The identity already has a fact, which came with this bus id."""

    conflict: bool
    bus_id: str


class _Document(Record, frozen=True):
    """Compressed, so that an ordinary fact stays within one write unit."""

    event: msgspec.Raw
    decision: Decision
    accepted_at: float
    hops: int = 0
    inherited: Restrictions = Restrictions()
    note: str | None = None
    stale: bool = False


class Facts:
    def __init__(self, table: Table, blobs: Blobs) -> None:
        self._table = table
        self._blobs = blobs

    def record(self, fact: Fact, writes: Sequence[Write]) -> Taken | None:
        """One transaction. None if it committed.

        Raises ConditionFailedError if the identity is free and the condition of one of `writes` fails.
        """
        return self._record(fact, writes)

    def record_together(self, facts: Sequence[tuple[Fact, Sequence[Write]]]) -> dict[int, Taken]:
        """One transaction for all, tried once, as a cancelled one is billed in full.

        If any identities are taken, it records nothing and returns those, by position.
        """
        shared: list[Write] = []
        starts = []
        for fact, writes in facts:
            starts.append(len(shared))
            self._record(fact, writes, shared)
        try:
            self._table.transact(shared, most_tries=1)
        except ConditionFailedError as failure:
            taken = {
                at: Taken(conflict=row["content"] != facts[at][0].content, bus_id=row["k3"])
                for at, start in enumerate(starts)
                if (row := failure.rows.get(start))
            }
            if not taken:
                raise
            return taken
        return {}

    def _record(self, fact: Fact, writes: Sequence[Write], shared: list[Write] | None = None) -> Taken | None:
        from factbus.aws.idempotency import record_once  # only ingest pays for importing Powertools' utility

        outcome, row = record_once(
            self._table, fact.key, fact.content, lambda: (self._row(fact), writes), shared
        )
        return None if row is None else Taken(conflict=outcome == "conflict", bus_id=row["k3"])

    def known(self, keys: Iterable[str]) -> dict[str, Known]:
        """A cheap read that may miss a fact of the last second."""
        rows = self._table.get_many(map(_key, keys), only="#pk, #sk, #content, #k3", consistent=False)
        return {_fact_key(row): Known(row["content"], row["k3"]) for row in rows}

    def get(self, key: str) -> Fact | None:
        row = self._table.get(_key(key))
        return _fact(row) if row else None

    def get_many(self, keys: Iterable[str]) -> dict[str, Fact]:
        return {fact.key: fact for fact in map(_fact, self._table.get_many(map(_key, keys)))}

    def with_id(self, event_id: str) -> Iterator[Fact]:
        """An id is unique within its source alone, so there may be several."""
        values = {"pk": f"F#{id_hash(event_id)}", "facts": "F#"}
        return map(_fact, self._table.query("#pk = :pk AND begins_with(#sk, :facts)", values))

    def whole_event(self, fact: Fact) -> Event:
        """The fact's event with its payload, wherever that is kept."""
        key = self._blobs.key_of(fact.event.ref or "")
        return fact.event.with_payload(jsontext.loads(self._blobs.get(key))) if key else fact.event

    def keep(self, fact: Fact, until: float, now: float) -> float:
        """Keeps a fact and its payload at least until then, and says until when."""
        if fact.expires_at >= until:
            return fact.expires_at
        update, values = "SET #ttl = :ttl", Row(ttl=int(until) + 1)
        if key := self._blobs.key_of(fact.event.ref or ""):
            moved = self._blobs.url(self._blobs.keep(self._blobs.get(key), until - now))
            update, values["ref"] = f"{update}, #ref = :ref", moved
        self._table.write(self._table.updating(_key(fact.key), update, values, when="#ttl < :ttl"))
        return until

    def noting_backfill(self, fact: Fact, consumer: str) -> Write:
        return self._table.updating(
            _key(fact.key), "ADD #backfilled :consumer", {"consumer": {consumer}}, "attribute_exists(#pk)"
        )

    def note_sightings(self, sightings: Iterable[tuple[Sighting, float]]) -> list[bool | None]:
        """Keeps each until its time. False if a copy of its bus event was first; None if it was refused."""
        statements = [partiql.inserting(self._table, _sighting_row(*each)) for each in sightings]
        return [outcome.written if outcome else None for outcome in partiql.execute(self._table, statements)]

    def under_id(self, event_id: str, most: int) -> list[Fact | Sighting]:
        rows = self._table.query("#pk = :pk", {"pk": f"F#{id_hash(event_id)}"}, page=most)
        return [_either(row) for row in islice(rows, most)]

    def under_bus_id(self, bus_id: str, most: int) -> list[Fact | Sighting]:
        return self._load(islice(self._table.merged(BY_ALIAS, [bus_id], page=most), most))

    def under_correlation(self, correlation_id: str, most: int) -> list[Fact | Sighting]:
        return self._load(islice(self._table.merged(BY_GROUP, [correlation_id], page=most), most))

    def between(
        self,
        since: float | None,
        until: float | None,
        *,
        types: Sequence[str] = (),
        skip: Container[str] = (),
        newest_first: bool = False,
        page: int = 100,
    ) -> Iterator[Fact]:
        """Facts by the time they were recorded; with `types`, those that match one of these globs.

        `skip` holds the keys of facts that need not be read.
        """
        entries = self._table.merged(
            BY_TIME,
            (f"T#{shard}" for shard in _TIME_SHARDS),
            (since, until),
            newest_first=newest_first,
            page=None if types else page,
        )
        of_type = cache(lambda name: not types or any(fnmatchcase(name, glob) for glob in types))
        wanted = (entry for entry in entries if of_type(entry["name"]) and _fact_key(entry) not in skip)
        while batch := list(islice(wanted, page)):
            yield from (found for found in self._load(batch) if isinstance(found, Fact))

    def _load(self, entries: Iterable[Row]) -> list[Fact | Sighting]:
        """The rows of index entries, in their order."""
        keys = [(entry["pk"], entry["sk"]) for entry in entries if entry["pk"].startswith("F#")]
        rows = self._table.get_many({"pk": pk, "sk": sk} for pk, sk in keys)
        by_key = {(row["pk"], row["sk"]): row for row in rows}
        return [_either(by_key[key]) for key in keys if key in by_key]

    def _row(self, fact: Fact) -> Row:
        detail = fact.event.detail()
        payload = jsontext.dumps(detail["payload"])
        ref = None
        if len(payload) > limits.INLINE_PAYLOAD_BYTES:
            ref = self._blobs.url(self._blobs.keep(payload, fact.expires_at - fact.recorded_at))
        detail["payload"] = {} if ref else msgspec.Raw(payload)
        document = _Document(
            event=msgspec.Raw(jsontext.dumps(detail)),
            decision=fact.decision,
            accepted_at=fact.accepted_at,
            hops=fact.hops,
            inherited=fact.inherited,
            note=fact.note,
            stale=fact.stale,
        )
        shard = _TIME_SHARDS[int(fact.key[-2:], 16) % len(_TIME_SHARDS)]
        return {
            **_key(fact.key),
            "doc": zlib.compress(jsontext.dumps(document)),
            "ref": ref,
            "name": fact.event.name,
            "at": fact.recorded_at,
            "k1": None if fact.event.name == HEARTBEAT else f"T#{shard}",
            "k2": fact.event.correlation_id,
            "k3": fact.bus_id,
            TTL_ATTRIBUTE: int(fact.expires_at),
        }


def _sighting_row(sighting: Sighting, expires_at: float) -> Row:
    return {
        "pk": f"F#{id_hash(sighting.event_id)}",
        "sk": f"S#{sighting.bus_id}",
        "doc": jsontext.dumps(sighting).decode(),
        "at": sighting.at,
        "k2": sighting.correlation_id,
        "k3": sighting.bus_id,
        TTL_ATTRIBUTE: int(expires_at),
    }


def _key(fact_key: str) -> Row:
    return {"pk": f"F#{fact_key[:ID_HASH_LENGTH]}", "sk": f"F#{fact_key[ID_HASH_LENGTH:]}"}


def _fact_key(row: Row) -> str:
    return f"{row['pk'][2:]}{row['sk'][2:]}"


def _either(row: Row) -> Fact | Sighting:
    return _fact(row) if row["sk"].startswith("F#") else msgspec.json.decode(row["doc"], type=Sighting)


def _fact(row: Row) -> Fact:
    document = msgspec.json.decode(zlib.decompress(row["doc"]), type=_Document)
    fact = Fact(
        key=_fact_key(row),
        # Not validated again: a stricter envelope must not shut out what is already recorded.
        event=Event.model_construct(**jsontext.loads(document.event), ref=row.get("ref")),
        content=row["content"],
        decision=document.decision,
        bus_id=row["k3"],
        accepted_at=document.accepted_at,
        recorded_at=row["at"],
        expires_at=row[TTL_ATTRIBUTE],
        hops=document.hops,
        inherited=document.inherited,
        note=document.note,
        stale=document.stale,
    )
    return replace(fact, backfilled=tuple(sorted(row.get("backfilled", ()))))
