"""Takes bulk work a batch at a time, no faster than a rate."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
_BATCH = 10


def paced(items: Iterable[T], per_second: float | None) -> Iterator[list[T]]:
    size = max(1, min(_BATCH, int(per_second or _BATCH)))
    remaining, not_before = iter(items), 0.0
    while batch := list(islice(remaining, size)):
        time.sleep(max(0, not_before - time.monotonic()))
        not_before = time.monotonic() + (len(batch) / per_second if per_second else 0)
        yield batch
