"""Ties an event to the one that was being handled when it was published."""

from __future__ import annotations

import os
from contextlib import contextmanager
from contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from factbus.domain.event import Event

CORRELATION_VARIABLE = "FACTBUS_CORRELATION_ID"
CAUSATION_VARIABLE = "FACTBUS_CAUSATION_ID"

_handled: ContextVar[Event | None] = ContextVar("factbus_handled", default=None)


@contextmanager
def handling(event: Event) -> Iterator[None]:
    """Events made inside inherit `event`'s correlation id, and name it as their cause."""
    token = _handled.set(event)
    try:
        yield
    finally:
        _handled.reset(token)


def inherited() -> tuple[str | None, str | None]:
    """The correlation and causation ids: of the event being handled, or else from the environment."""
    if event := _handled.get():
        return event.correlation_id, event.id
    return os.environ.get(CORRELATION_VARIABLE) or None, os.environ.get(CAUSATION_VARIABLE) or None
