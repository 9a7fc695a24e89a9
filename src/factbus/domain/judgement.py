"""Decides whether an event is valid and where it goes. Ingest and `explain` share it."""

from factbus.domain import jsontext, limits
from factbus.domain.config import Config
from factbus.domain.decision import Decision, Restrictions
from factbus.domain.event import SYSTEM_CATEGORY, SYSTEM_SOURCE, Event, InvalidEventError
from factbus.domain.messages import AddressingRouter, check_members
from factbus.domain.schemas import Schemas

_NOTHING_INHERITED = Restrictions()


def read_event(detail: object, entry_source: str | None = None, entry_name: str | None = None) -> Event:
    """Checks the envelope, and that the entry's `Source` and `DetailType` agree with it."""
    event = Event.parse(detail)
    if entry_source not in (None, event.source):
        raise InvalidEventError("source: differs from the entry's Source; they must be the same")
    if entry_name not in (None, event.name):
        raise InvalidEventError(f"DetailType: must be {event.name}, the detail's category.type")
    return event


def check_payload_size(size: int) -> None:
    if size > limits.PAYLOAD_BYTES:
        raise InvalidEventError(f"payload: {size:,} bytes is over the limit of 16 MiB")


def read_payload(text: bytes) -> dict[str, object]:
    """The payload that a `$ref` points to."""
    try:
        payload = jsontext.loads(text)
    except jsontext.JsonError as error:
        raise InvalidEventError(f"$ref: the object is {error}") from None
    if not isinstance(payload, dict):
        raise InvalidEventError("$ref: the object must hold a JSON object")
    return payload


class Judge:
    """One config version's verdict on events."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.schemas = Schemas(config)
        self.router = AddressingRouter(config)

    def check(self, event: Event, *, trusted: bool = False) -> None:
        """Raises InvalidEventError. `trusted` is for the stack's own events."""
        if not trusted and event.category == SYSTEM_CATEGORY:
            raise InvalidEventError("category: system events are made by factbus, and cannot be published")
        if not trusted and event.source == SYSTEM_SOURCE:
            raise InvalidEventError(f"source: {SYSTEM_SOURCE} is the stack's own; name your producer")
        if not trusted and event.to is not None:
            check_members(self.config, event.source, event.to)
        self.schemas.validate(event)

    def decide(
        self, event: Event, *, trusted: bool = False, inherited: Restrictions = _NOTHING_INHERITED
    ) -> Decision:
        self.check(event, trusted=trusted)
        decision = self.router.decide(event, inherited)
        if event.to is not None and decision.withheld:  # its sender expects it to arrive
            raise InvalidEventError(f"to: {event.to} has {decision.withheld[0].reason}")
        return decision
