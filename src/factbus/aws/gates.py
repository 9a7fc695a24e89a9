"""Each consumer's pause and circuit, in the state table: pk `C#<consumer>`, sk `gate`."""

from collections.abc import Callable, Iterable

import msgspec

from factbus.aws.schema import FORMAT, consumer_state_key
from factbus.aws.table import Row, Table
from factbus.domain import jsontext
from factbus.domain.gate import Circuit, Gate

_CACHE_SECONDS = 1


class Gates:
    def __init__(self, table: Table, clock: Callable[[], float]) -> None:
        self._table = table
        self._clock = clock
        self._cache: dict[str, tuple[float, Gate]] = {}

    def get(self, consumer: str, *, fresh: bool = False) -> Gate:
        """A gate that holds is always read afresh: a stale one would throw away the doorbells of a drain."""
        read_at, gate = self._cache.get(consumer, (0, Gate()))
        now = self._clock()
        if fresh or gate != Gate() or now - read_at >= _CACHE_SECONDS:
            gate = _gate(self._table.get(_key(consumer)) or {})
            self._cache[consumer] = (now, gate)
        return gate

    def get_many(self, consumers: Iterable[str]) -> dict[str, Gate]:
        keys = {name: _key(name) for name in consumers}
        rows = {row["pk"]: row for row in self._table.get_many(keys.values())}
        return {name: _gate(rows.get(key["pk"], {})) for name, key in keys.items()}

    def set_paused(self, consumer: str, paused: bool) -> None:
        self._set(consumer, "paused", paused)

    def set_circuit(self, consumer: str, circuit: Circuit) -> None:
        """The last writer wins. A wrong state costs one more call, which then corrects it."""
        self._set(consumer, "circuit", jsontext.dumps(circuit).decode())

    def _set(self, consumer: str, attribute: str, value: object) -> None:
        self._cache.pop(consumer, None)
        update = f"SET #{attribute} = :value, #v = :v"
        self._table.write(self._table.updating(_key(consumer), update, {"value": value, "v": FORMAT}))


def _key(consumer: str) -> Row:
    return {"pk": consumer_state_key(consumer), "sk": "gate"}


def _gate(row: Row) -> Gate:
    circuit = msgspec.json.decode(row.get("circuit", "{}"), type=Circuit)
    return Gate(paused=row.get("paused", False), circuit=circuit)
