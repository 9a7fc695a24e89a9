"""Counts open dead letters, by kind and by consumer."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple, get_args

from factbus.aws.all_of import all_of
from factbus.aws.letter_census import LetterCensus
from factbus.aws.stack import Stack
from factbus.domain.config import Config
from factbus.domain.dead_letter import Kind, LetterFilter
from factbus.domain.fact import DAY
from factbus.domain.vitals import Count

MOST_COUNTED = 1000


class LetterCounts(NamedTuple):
    by_kind: dict[Kind, Count]
    by_consumer: dict[str, Count]

    @property
    def of_intake(self) -> Count:
        """Those that made no fact, and so belong to no consumer."""
        counts = [count for kind, count in self.by_kind.items() if kind != "exhausted"]
        return Count(sum(each.number for each in counts), any(each.at_least for each in counts))


def count_letters(
    stack: Stack, config: Config, now: float, earlier: Mapping[str, Count] | None
) -> LetterCounts:
    """One consumer's flood can fill the bound and hide another's letters. Then the last review's counts,
    `earlier`, stand in for them; without those, each consumer's are counted by themselves."""
    census = LetterCensus(stack.facts_table, stack.blobs)
    days = {name: category.dead_letter_retention_days for name, category in config.categories.items()}
    default_days = config.category("").dead_letter_retention_days

    def count(wanted: LetterFilter) -> tuple[Count, Counter[str | None]]:
        listed = list(islice(census.listed(wanted), MOST_COUNTED + 1))
        # An expired row lingers for days, and the index does not say when it expires.
        kept = [
            e for e in listed[:MOST_COUNTED] if e.died_at + days.get(e.category, default_days) * DAY > now
        ]
        return Count(len(kept), len(listed) > MOST_COUNTED), Counter(each.consumer for each in kept)

    kinds, names = get_args(Kind), list(config.consumers)
    found = dict(zip(kinds, all_of(count, [LetterFilter(kind=kind) for kind in kinds]), strict=True))
    by_kind = {kind: total for kind, (total, _) in found.items()}
    exhausted, seen = found["exhausted"]
    if not exhausted.at_least:
        return LetterCounts(by_kind, {name: Count(seen[name]) for name in names})
    if earlier is None:
        counts = [total for total, _ in all_of(count, [LetterFilter(consumer=name) for name in names])]
    else:
        numbers = (max(seen[name], earlier.get(name, Count()).number) for name in names)
        counts = [Count(number, number > 0) for number in numbers]
    by_kind["exhausted"] = Count(max(exhausted.number, sum(each.number for each in counts)), True)
    return LetterCounts(by_kind, dict(zip(names, counts, strict=True)))
