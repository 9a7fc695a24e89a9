"""Turns the events of a file into ones that can be published."""

from collections.abc import Mapping

from factbus.config.event_files import EventInFile, read_events
from factbus.domain.event import Event, InvalidEventError
from factbus.producing.envelope import given, named
from factbus.producing.payload import encode
from factbus.producing.publisher import Publisher


def events_in(path: str, publisher: Publisher, defaults: Mapping[str, object]) -> dict[str, Event]:
    """Each event by its place in the file. One invalid event refuses the file, so none is half sent."""
    events = {}
    for found in read_events(path):
        try:
            events[found.where] = _completed(found, publisher, defaults)
        except InvalidEventError as error:
            raise InvalidEventError(f"{found.where}: {error}; nothing was sent") from None
    return events


def _completed(found: EventInFile, publisher: Publisher, defaults: Mapping[str, object]) -> Event:
    if not isinstance(found.detail, dict):
        raise InvalidEventError("the event must be a JSON object")
    labels = given({"source": found.source}) | (named(found.detail_type) if found.detail_type else {})
    event = publisher.complete({**defaults, **labels, **given(found.detail)})
    if found.source not in (None, event.source) or found.detail_type not in (None, event.name):
        raise InvalidEventError("Source and DetailType must agree with the Detail")
    encode(event.payload)
    return event
