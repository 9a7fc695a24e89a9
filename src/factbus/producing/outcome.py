"""What publishing returns, and what it raises."""

from collections.abc import Sequence
from dataclasses import dataclass

from factbus.domain.event import Event
from factbus.errors import FactbusError


@dataclass(frozen=True)
class Published:
    """The bus took the event. Whether it became a fact shows in `factbus trace`."""

    event: Event
    bus_event_id: str


@dataclass(frozen=True)
class Unsent:
    event: Event
    reason: str
    permanent: bool = False
    """The event itself is at fault, so sending it again cannot help."""


class PublishError(FactbusError):
    """The bus did not confirm the events in `unsent`. They keep their ids, so a resend is safe."""

    def __init__(self, unsent: Sequence[Unsent], published: Sequence[Published] = ()) -> None:
        super().__init__(unsent, published)
        self.unsent = list(unsent)
        self.published = list(published)

    def __str__(self) -> str:
        first, total = self.unsent[0], len(self.unsent) + len(self.published)
        if total == 1:
            return f"{first.event.name} was not sent: {first.reason}"
        return f"{len(self.unsent)} of {total} events were not sent, first {first.event.name}: {first.reason}"


class BusNotFoundError(PublishError):
    """The bus does not exist. EventBridge would have accepted the events and dropped them."""


class PayloadUploadError(PublishError):
    """A payload that travels by `$ref` could not be stored, so its event was not sent."""
