"""The producer's SDK."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypedDict, Unpack
from uuid import uuid4

from factbus.domain import jsontext
from factbus.domain.builtin_types import MESSAGE
from factbus.domain.event import Event, InvalidEventError
from factbus.errors import FactbusError
from factbus.producing.destination import Destination
from factbus.producing.envelope import completed, named
from factbus.producing.outcome import Published
from factbus.producing.payload import encode
from factbus.producing.spool import Spool

if TYPE_CHECKING:
    from factbus.aws.clients import Clients
    from factbus.producing.dispatch import Dispatcher

Payload = Mapping[str, Any]


class Envelope(TypedDict, total=False):
    """The fields that a producer may set. Those left out, or None, are filled in."""

    id: str | None
    correlation_id: str | None
    causation_id: str | None
    conversation_id: str | None
    version: int | None
    timestamp: str | datetime | None


class Publisher:
    """Publishes one source's events to one stage's bus. Safe to share between threads."""

    def __init__(self, source: str, stage: str | None = None, *, clients: Clients | None = None) -> None:
        """Without `stage`, FACTBUS_BUS or FACTBUS_STAGE decides. Nothing is called until the first event."""
        self.source = source
        self._stage = stage
        self._clients = clients
        self._destination = Destination.current(stage)
        self._spool_hold: BinaryIO | None = None
        self._lock = threading.Lock()

    def event(self, name: str, payload: Payload | None = None, **envelope: Unpack[Envelope]) -> Event:
        """Makes an event of the type `category.type`, to `publish` later."""
        return self.complete({**envelope, **named(name), "payload": {} if payload is None else payload})

    def complete(self, fields: Mapping[str, Any]) -> Event:
        """Makes an event of an envelope that may lack its source, id, time or correlation."""
        detail = completed(fields, self.source)
        if isinstance(moment := detail["timestamp"], datetime):
            detail["timestamp"] = moment.isoformat()
        if isinstance(payload := detail.get("payload"), Mapping):
            detail["payload"] = dict(payload)
        return Event.parse(detail)

    def emit(self, name: str, payload: Payload | None = None, **envelope: Unpack[Envelope]) -> Published:
        """Returns once the bus has the event."""
        return self.publish([self.event(name, payload, **envelope)])[0]

    def emit_many(self, events: Iterable[tuple[str, Payload]]) -> list[Published]:
        """Publishes (`category.type`, payload) pairs in batches."""
        return self.publish(self.event(name, payload) for name, payload in events)

    def send(self, to: str, payload: Payload | None = None, **envelope: Unpack[Envelope]) -> Published:
        """Sends a message to one agent by name. A second message with the same `id` is a duplicate."""
        if not to:
            raise InvalidEventError("to: must name an agent")
        message = self.event(MESSAGE, payload, **envelope)
        return self.publish([Event.parse({**message.detail(), "to": to})])[0]

    def publish(self, events: Iterable[Event]) -> list[Published]:
        """Sends events in batches. A `PublishError` lists exactly which were not sent."""
        return self._dispatcher.dispatch([_identified(event) for event in events])

    def emit_nowait(self, name: str, payload: Payload | None = None, **envelope: Unpack[Envelope]) -> Event:
        """Appends the event to the spool and returns. A background process sends it."""
        return self.publish_nowait([self.event(name, payload, **envelope)])[0]

    def publish_nowait(self, events: Iterable[Event]) -> list[Event]:
        spooled = [_identified(event) for event in events]
        for event in spooled:
            encode(event.payload)  # the caller is told now, as no one could be told later
        self._spool.append([jsontext.dumps(event.detail()) for event in spooled])
        with self._lock:
            self._spool_hold = self._spool_hold or self._spool.hold()
        return spooled

    def close(self) -> None:
        """Lets the background sender exit once the spool is empty. The end of the process does the same."""
        with self._lock:
            if self._spool_hold:
                self._spool_hold.close()
            self._spool_hold = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _dispatcher(self) -> Dispatcher:
        from factbus.producing.dispatch import Dispatcher  # one who only spools never imports boto

        return Dispatcher(self._stage, self._clients)

    @cached_property
    def _spool(self) -> Spool:
        if self._clients is not None:
            raise FactbusError(
                "the spool is sent by another process, which cannot use this Publisher's `clients`: "
                "leave them out and set the AWS environment, or call `emit`"
            )
        return Spool(self._destination)


def _identified(event: Event) -> Event:
    """Without an id of its own, each retry would be a new fact."""
    return event if event.id else event.model_copy(update={"id": str(uuid4())})
