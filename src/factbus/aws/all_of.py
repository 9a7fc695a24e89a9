"""Overlapping calls whose results are of use only together."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from factbus.aws.concurrently import concurrently

T = TypeVar("T")
R = TypeVar("R")


def all_of(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Each item's result, in order. Raises the first failure."""
    results = []
    for result in concurrently(work, items):
        if isinstance(result, Exception):
            raise result
        results.append(result)
    return results
