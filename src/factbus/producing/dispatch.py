"""Gets finished events onto the bus, and accounts for every one that did not make it."""

import os
from collections.abc import Sequence

import msgspec

from factbus.aws.bus import Bus, BusUnavailableError, Entry, NoSuchBusError, Refusal
from factbus.aws.clients import Clients
from factbus.aws.uploads import UploadFailedError, Uploads
from factbus.domain import jsontext
from factbus.domain.event import Event
from factbus.domain.names import DEFAULT_STAGE, Names
from factbus.errors import FactbusError
from factbus.producing.outcome import BusNotFoundError, PayloadUploadError, Published, PublishError, Unsent
from factbus.producing.payload import Encoded, encode


def bus_name(stage: str | None) -> str:
    """The stage's bus; without a stage, FACTBUS_BUS (a name or an ARN) or FACTBUS_STAGE's."""
    if stage:
        return Names(stage).bus
    bus, stage = os.environ.get("FACTBUS_BUS"), os.environ.get("FACTBUS_STAGE")
    if bus and stage and bus.rpartition("/")[2] != Names(stage).bus:
        raise FactbusError(f"FACTBUS_BUS ({bus}) is not the bus of FACTBUS_STAGE ({stage}): unset one")
    return bus or Names(stage or DEFAULT_STAGE).bus


class Dispatcher:
    def __init__(self, stage: str | None, clients: Clients | None = None) -> None:
        clients = clients or Clients()
        self.bus = Bus(clients, bus_name(stage))
        self._uploads = Uploads(clients, stage)

    def dispatch(self, events: Sequence[Event]) -> list[Published]:
        payloads = [encode(event.payload) for event in events]  # so a bad one stops all, before any is sent
        outcomes: dict[int, str | Refusal] = {}
        entries: dict[int, Entry] = {}
        kind, cause = PublishError, None
        rest = Refusal("it was not tried")
        try:
            for index, (event, payload) in enumerate(zip(events, payloads, strict=True)):
                self.bus.confirm()
                try:
                    entries[index] = self._entry(event, payload)
                except UploadFailedError as error:
                    kind, cause, outcomes[index] = PayloadUploadError, error.__cause__, Refusal(str(error))
            for index, outcome in zip(entries, self.bus.put(list(entries.values())), strict=True):
                outcomes[index] = outcome
        except BusUnavailableError as error:
            kind = BusNotFoundError if isinstance(error, NoSuchBusError) else PublishError
            cause, rest = error.__cause__, Refusal(str(error))
        results = [(event, outcomes.get(index, rest)) for index, event in enumerate(events)]
        published = [Published(event, outcome) for event, outcome in results if isinstance(outcome, str)]
        if unsent := [Unsent(event, *outcome) for event, outcome in results if isinstance(outcome, Refusal)]:
            raise kind(unsent, published) from cause
        return published

    def _entry(self, event: Event, payload: Encoded) -> Entry:
        detail = event.detail()
        if event.ref is None and payload.fits_inline:
            detail["payload"] = msgspec.Raw(payload.text)
        elif event.ref is None:
            del detail["payload"]
            detail["$ref"] = self._uploads.put(event.source, event.name, payload.text)
        return Entry(event.source, event.name, jsontext.dumps(detail))
