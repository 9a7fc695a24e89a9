"""A message on an intake queue: an event from the bus, or one of the stack's own."""

from typing import Any

import msgspec

from factbus.domain import jsontext
from factbus.domain.decision import Record, Restrictions
from factbus.domain.event import Event


class Arrival(Record, frozen=True):
    bus_id: str
    detail: str
    """The event's JSON text, not yet checked. For an unreadable message, the whole message."""
    accepted_at: float
    entry_source: str | None = None
    entry_name: str | None = None
    trusted: bool = False
    """It came by the private queue, which only the stack can send to."""
    inherited: Restrictions = Restrictions()


class _BusMessage(msgspec.Struct, rename={"name": "detail-type"}):
    id: str
    source: str
    name: str
    detail: msgspec.Raw
    inherited: Restrictions = Restrictions()


_decoder = msgspec.json.Decoder(_BusMessage)


def read_arrival(body: str, message_id: str, sent_at: float, *, trusted: bool) -> Arrival:
    """Never fails: what is not a bus event is kept whole, for validation to reject."""
    try:
        message = _decoder.decode(body)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return Arrival(bus_id=_leading_id(body) or message_id, detail=body, accepted_at=sent_at)
    return Arrival(
        bus_id=message.id,
        detail=bytes(message.detail).decode(),
        accepted_at=sent_at,
        entry_source=message.source,
        entry_name=message.name,
        trusted=trusted,
        inherited=message.inherited if trusted else Restrictions(),
    )


def _leading_id(body: str) -> str | None:
    """EventBridge writes its id before the detail, so two copies of an unreadable event still share it."""
    try:
        head: Any = jsontext.loads(body[:200].partition('"detail-type"')[0].rstrip(", ") + "}")
    except jsontext.JsonError:
        return None
    return str(head["id"]) if "id" in head else None


def private_message(event: Event, inherited: Restrictions) -> dict[str, Any]:
    """One of the stack's own events, shaped like one from the bus. Sent twice, it is one arrival."""
    return {
        "id": event.id,
        "source": event.source,
        "detail-type": event.name,
        "detail": event.detail(),
        "inherited": inherited,
    }
