"""Lists open dead letters from the indexes alone, so it needs no right to read one."""

from collections.abc import Iterator
from typing import NamedTuple

from factbus.aws.dead_letters import DeadLetters
from factbus.domain.dead_letter import LetterFilter
from factbus.domain.delivery import DeliveryKey

_PAGE = 550  # of each of two shards


class Listed(NamedTuple):
    consumer: str | None
    category: str
    died_at: float


class LetterCensus(DeadLetters):
    def listed(self, wanted: LetterFilter) -> Iterator[Listed]:
        """The latest death first."""
        for entry in self._entries(wanted, None, _PAGE):
            consumer = DeliveryKey.parse(entry["pk"][2:]).consumer if entry["kind"] == "exhausted" else None
            yield Listed(consumer, entry.get("category", ""), entry["at"])
