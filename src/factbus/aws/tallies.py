"""Counters by the hour, in the state table.

whose        pk              sk
a consumer   C#<consumer>    T#<hour>
the system   system#<shard>  T#<hour>
"""

import random
from collections.abc import Mapping

from factbus.aws.schema import FORMAT, TTL_ATTRIBUTE, consumer_state_key
from factbus.aws.table import Table, encode

HOUR = 3600
_KEPT_HOURS = 72
_SYSTEM_SHARDS = 4
_COUNTS_PER_WRITE = 100  # an update expression holds 4 KB


class Tallies:
    def __init__(self, table: Table) -> None:
        self._table = table

    def add_for_consumer(
        self, consumer: str, now: float, counts: Mapping[str, int], last_status: str | None
    ) -> None:
        latest = {"last_status": last_status, "last_at": now} if last_status else {}
        self._add(consumer_state_key(consumer), now, counts, latest)

    def add_for_system(self, now: float, counts: Mapping[str, int]) -> None:
        self._add(f"system#{random.randrange(_SYSTEM_SHARDS)}", now, counts, {})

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
