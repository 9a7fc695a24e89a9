"""Overlaps independent AWS calls: a function is billed for the time that it waits."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 10


def concurrently(
    work: Callable[[T], R], items: Sequence[T], waits: Callable[[T], bool] = lambda _: True
) -> list[R | Exception]:
    """Each item's result, or the exception that it raised, in order.

    `waits` tells the items that are likely to make a call. The others would lose time in a thread.
    """

    def guarded(item: T) -> R | Exception:
        try:
            return work(item)
        except Exception as error:
            return error

    waiting = [at for at, item in enumerate(items) if waits(item)]
    if len(waiting) < 2:
        return [guarded(item) for item in items]
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        started = {at: pool.submit(guarded, items[at]) for at in waiting}
        return [started[at].result() if at in started else guarded(item) for at, item in enumerate(items)]
