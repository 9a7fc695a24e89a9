"""Overlaps independent AWS calls: a function is billed for the time that it waits."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 10


def concurrently(work: Callable[[T], R], items: Sequence[T]) -> list[R | Exception]:
    """Each item's result, or the exception that it raised, in order."""

    def guarded(item: T) -> R | Exception:
        try:
            return work(item)
        except Exception as error:
            return error

    if len(items) < 2:
        return [guarded(item) for item in items]
    with ThreadPoolExecutor(min(len(items), _MOST_THREADS)) as pool:
        return list(pool.map(guarded, items))
