"""When a worker last served each consumer, in the state table: pk `C#<consumer>`, sk `worker`."""

from collections.abc import Iterable

from factbus.aws.schema import FORMAT, consumer_state_key
from factbus.aws.table import Row, Table

EVERY_SECONDS = 30


class Presence:
    def __init__(self, table: Table) -> None:
        self._table = table

    def announce(self, consumer: str, now: float) -> None:
        values = {"at": now, "v": FORMAT}
        self._table.write(self._table.updating(_key(consumer), "SET #at = :at, #v = :v", values))

    def last_seen(self, consumers: Iterable[str]) -> dict[str, float]:
        """Epoch seconds, by name. A consumer that no worker has ever served is left out."""
        names = {consumer_state_key(name): name for name in consumers}
        return {names[row["pk"]]: row["at"] for row in self._table.get_many(map(_key, names.values()))}


def _key(consumer: str) -> Row:
    return {"pk": consumer_state_key(consumer), "sk": "worker"}
