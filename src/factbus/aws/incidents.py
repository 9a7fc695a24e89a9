"""Incidents and their timelines in the facts table, and the number that are open in the state table.

row              pk         sk                    by_time            by_due, while it waits for a request
incident         I#<key>    state                 I#<state>#<shard>  I#<shard>
timeline entry   I#<key>    T#<time>#<fact key>
open count       incidents  <shard>
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec
from msgspec.structs import replace

from factbus.aws.schema import BY_DUE, BY_TIME, FORMAT, TTL_ATTRIBUTE
from factbus.aws.stack import Stack
from factbus.aws.table import Row, Write, new_revision
from factbus.domain import jsontext
from factbus.domain.fact import Fact
from factbus.domain.incident import Cause, Entry, Incident, IncidentState

_SHARDS = "0123"
_COUNT_KEY = "incidents"
_PAGE = 100


class Incidents:
    def __init__(self, stack: Stack) -> None:
        self._table = stack.facts_table
        self._counts = stack.state_table

    def get(self, key: str) -> Incident | None:
        row = self._table.get(_key(key))
        return _incident(row) if row else None

    def changing(
        self, before: Incident | None, after: Incident, *, exact: bool, kept_until: float
    ) -> list[Write]:
        """Counters go up by their difference, so observations that race need not see each other.

        With `exact`, the write also needs the revision that was read. An open incident is kept for good.
        """
        values = Row(
            revision=after.revision - (before.revision if before else 0),
            observations=after.observations - (before.observations if before else 0),
        )
        attributes = Row(v=FORMAT)
        if values["revision"]:
            attributes |= {"at": after.changed_at, "cause": jsontext.dumps(after.cause).decode()}
        if before is None or _document(before) != _document(after):
            attributes |= _attributes(after, kept_until)
        sets = ", ".join(f"#{name} = :{name}" for name, value in attributes.items() if value is not None)
        update = f"SET {sets} ADD #revision :revision, #observations :observations"
        if removed := ", ".join(f"#{name}" for name, value in attributes.items() if value is None):
            update += f" REMOVE {removed}"
        when = "attribute_not_exists(#pk)"
        if before:
            when = "#rev = :read_stamp" + (" AND #revision = :read_revision" if exact else "")
            values |= {"read_stamp": before.stamp, "read_revision": before.revision}
        write = self._table.updating(_key(after.key), update, values | attributes, when)
        opened = (after.state == "open") - (before is not None and before.state == "open")
        return [write, self._counting(after.key, opened)] if opened else [write]

    def noting(self, key: str, fact: Fact, entry: Entry) -> Write:
        row = {
            "pk": _key(key)["pk"],
            "sk": f"T#{entry.at:015.3f}#{fact.key}",
            "doc": jsontext.dumps(entry).decode(),
            TTL_ATTRIBUTE: int(fact.expires_at),
        }
        return self._table.putting(row)

    def timeline(self, key: str, most: int) -> list[Entry]:
        """The latest entries, oldest first."""
        values = {"pk": _key(key)["pk"], "entries": "T#"}
        rows = self._table.query(
            "#pk = :pk AND begins_with(#sk, :entries)", values, newest_first=True, page=most
        )
        return [msgspec.json.decode(row["doc"], type=Entry) for row in islice(rows, most)][::-1]

    def in_states(self, states: Iterable[IncidentState], page: int = _PAGE) -> Iterator[Incident]:
        """The last changed first. The index can lag, so one may come twice, or in another state."""
        partitions = [f"I#{state}#{shard}" for state in states for shard in _SHARDS]
        entries = self._table.merged(BY_TIME, partitions, newest_first=True, page=page)
        while batch := list(islice(entries, page)):
            rows = self._table.get_many({"pk": entry["pk"], "sk": entry["sk"]} for entry in batch)
            yield from sorted(map(_incident, rows), key=lambda incident: -incident.changed_at)

    def waiting(self) -> Iterator[str]:
        """The keys of those that wait for a request, the longest waiting first."""
        entries = self._table.merged(BY_DUE, (f"I#{shard}" for shard in _SHARDS), page=_PAGE)
        return (entry["pk"].removeprefix("I#") for entry in entries)

    def count_open(self) -> int:
        return sum(row["open"] for row in self._counts.query("#pk = :pk", {"pk": _COUNT_KEY}))

    def _counting(self, key: str, change: int) -> Write:
        # Sixteen rows, so that incidents which open together seldom conflict.
        values = {"v": FORMAT, "change": change}
        return self._counts.updating(
            {"pk": _COUNT_KEY, "sk": key[0]}, "SET #v = :v ADD #open :change", values
        )


def _key(key: str) -> Row:
    return {"pk": f"I#{key}", "sk": "state"}


def _document(incident: Incident) -> str:
    """All but what has an attribute of its own."""
    rest = replace(incident, revision=0, observations=0, changed_at=0, cause=None, stamp="")
    return jsontext.dumps(rest).decode()


def _attributes(incident: Incident, kept_until: float) -> Row:
    shard = _SHARDS[int(incident.key[-2:], 16) % len(_SHARDS)]
    return {
        "rev": new_revision(),
        "doc": _document(incident),
        "k1": f"I#{incident.state}#{shard}",
        "lane": None if incident.waiting_since is None else f"I#{shard}",
        "due": incident.waiting_since,
        TTL_ATTRIBUTE: None if incident.state == "open" else int(kept_until),
    }


def _incident(row: Row) -> Incident:
    return replace(
        msgspec.json.decode(row["doc"], type=Incident),
        revision=row["revision"],
        observations=row["observations"],
        changed_at=row["at"],
        cause=msgspec.json.decode(row["cause"], type=Cause),
        stamp=row["rev"],
    )
