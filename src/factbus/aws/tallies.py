"""Counters by the hour, in the state table.

whose        pk              sk
a consumer   C#<consumer>    T#<hour>
the system   system#<shard>  T#<hour>
"""

import random
from collections.abc import Iterable, Mapping, Sequence

from factbus.aws.all_of import all_of
from factbus.aws.schema import FORMAT, TTL_ATTRIBUTE, consumer_state_key
from factbus.aws.table import Row, Table, encode
from factbus.domain.figures import HOUR, Tally, added, slot_counts

SYSTEM = "_system"
"""Stands for the system among the names of consumers, none of which starts with an underscore."""
_KEPT_HOURS = 72
_SYSTEM_SHARDS = 4
_COUNTS_PER_WRITE = 100  # an update expression holds 4 KB
_MOST_HOURS_BY_KEY = 3  # beyond it, a query for each name reads less
_NOT_COUNTERS = {"v", "last_at", TTL_ATTRIBUTE}


class Tallies:
    def __init__(self, table: Table) -> None:
        self._table = table

    def add_for_consumer(
        self, consumer: str, now: float, counts: Mapping[str, int], last_status: str | None
    ) -> None:
        latest = {"last_status": last_status, "last_at": now} if last_status else {}
        self._add(consumer_state_key(consumer), now, {**counts, **slot_counts(counts, now)}, latest)

    def add_for_system(self, now: float, counts: Mapping[str, int]) -> None:
        self._add(f"system#{random.randrange(_SYSTEM_SHARDS)}", now, counts, {})

    def read(self, names: Iterable[str], hours: Sequence[int]) -> dict[int, dict[str, Tally]]:
        """For each of these hours, by name. One that counted nothing is left out."""
        owners = {pk: name for name in names for pk in _partitions(name)}
        found: dict[int, dict[str, Tally]] = {hour: {} for hour in hours}
        by_key = {f"T#{hour}": tallies for hour, tallies in found.items()}
        for row in self._rows(list(owners), hours):
            name, tally, hour = owners[row["pk"]], _tally(row), by_key.get(row["sk"])
            if hour is not None:
                hour[name] = Tally(added([hour[name].counts, tally.counts])) if name in hour else tally
        return found

    def latest(self, consumer: str) -> Tally | None:
        """Its last hour with any work, of those that are still kept."""
        values = {"pk": consumer_state_key(consumer), "hours": "T#"}
        rows = self._table.query("#pk = :pk AND begins_with(#sk, :hours)", values, newest_first=True, page=1)
        return next(map(_tally, rows), None)

    def _rows(self, partitions: Sequence[str], hours: Sequence[int]) -> list[Row]:
        if len(hours) <= _MOST_HOURS_BY_KEY:
            return self._table.get_many({"pk": pk, "sk": f"T#{hour}"} for pk in partitions for hour in hours)

        def query(pk: str) -> list[Row]:
            values = {"pk": pk, "first": f"T#{min(hours)}", "last": f"T#{max(hours)}"}
            return list(self._table.query("#pk = :pk AND #sk BETWEEN :first AND :last", values))

        return [row for rows in all_of(query, partitions) for row in rows]

    def _add(self, pk: str, now: float, counts: Mapping[str, int], latest: Mapping[str, object]) -> None:
        hour = int(now // HOUR)
        fixed = {**latest, "v": FORMAT, TTL_ATTRIBUTE: (hour + _KEPT_HOURS) * HOUR}
        items = list(counts.items())
        for start in range(0, len(items) or 1, _COUNTS_PER_WRITE):
            pairs = [*fixed.items(), *items[start : start + _COUNTS_PER_WRITE]]
            sets = ", ".join(f"#n{n} = :n{n}" for n in range(len(fixed)))
            adds = ", ".join(f"#n{n} :n{n}" for n in range(len(fixed), len(pairs)))
            self._table.client.update_item(
                TableName=self._table.name,
                Key={"pk": encode(pk), "sk": encode(f"T#{hour}")},
                UpdateExpression=f"SET {sets}" + (f" ADD {adds}" if adds else ""),
                ExpressionAttributeNames={f"#n{n}": name for n, (name, _) in enumerate(pairs)},
                ExpressionAttributeValues={f":n{n}": encode(value) for n, (_, value) in enumerate(pairs)},
            )


def _partitions(name: str) -> list[str]:
    return (
        [f"system#{shard}" for shard in range(_SYSTEM_SHARDS)]
        if name == SYSTEM
        else [consumer_state_key(name)]
    )


def _tally(row: Row) -> Tally:
    """A worker writes its own rows, and one with odd values must not take every consumer's figures down."""
    counts = {name: n for name, n in row.items() if type(n) is int and n >= 0 and name not in _NOT_COUNTERS}
    status, at = row.get("last_status"), row.get("last_at")
    if isinstance(status, str) and isinstance(at, int | float) and 0 < at < 2**33:
        return Tally(counts, status[:40], at)
    return Tally(counts)
