"""Dead letters for arrivals that made no fact."""

import re
from typing import Any

from factbus.aws.queues import DEAD_LETTER_SOURCE, Message
from factbus.aws.stack import Stack
from factbus.dead_letters.filing import file_letter
from factbus.domain import jsontext
from factbus.domain.arrival import Arrival, read_arrival
from factbus.domain.config import Config
from factbus.domain.dead_letter import Contents, DeadLetter, Kind, arrival_letter_id
from factbus.domain.fact import DAY

_REASON_LENGTH = 2000
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def arrival_letter(config: Config, arrival: Arrival, kind: Kind, reason: str, now: float) -> DeadLetter:
    """Takes what can be read from an event that may be invalid, so that the letter can be found."""
    try:
        detail: Any = jsontext.loads(arrival.detail)
    except jsontext.JsonError:
        detail = None
    fields = detail if isinstance(detail, dict) else {}
    name = _label(arrival.entry_name)
    correlation_id = (_label(fields.get("correlation_id")) or "").lower()
    days = config.category((name or "").partition(".")[0]).dead_letter_retention_days
    return DeadLetter(
        id=arrival_letter_id(arrival.bus_id, transport=kind == "transport"),
        kind=kind,
        reason=reason[:_REASON_LENGTH],
        first_failed_at=now,
        last_failed_at=now,
        expires_at=now + days * DAY,
        name=name,
        event_id=_label(fields.get("id")) or arrival.bus_id,
        source=_label(arrival.entry_source),
        correlation_id=correlation_id if _UUID.fullmatch(correlation_id) else None,
        attempts=1,
    )


def file_transport_letter(stack: Stack, message: Message) -> None:
    """For a message that a rule could not hand off, or that an intake queue gave up on."""
    origin = message.attributes.get(DEAD_LETTER_SOURCE, "").rpartition(":")[2]
    trusted = origin == stack.names.intake("private")
    arrival = read_arrival(message.body, message.id, message.sent_at, trusted=trusted)
    if code := message.attributes.get("ERROR_CODE"):
        rule = message.attributes.get("RULE_ARN", "").rpartition("/")[2]
        reason = f"the rule {rule} could not hand it off: {code}: {message.attributes.get('ERROR_MESSAGE')}"
    else:
        reason = f"ingest never took it from {origin or 'its queue'}: see the ingest function's log"
    letter = arrival_letter(stack.live_config.get().config, arrival, "transport", reason, stack.now())
    file_letter(stack, letter, Contents(arrival=arrival))


def _label(value: object) -> str | None:
    return value if isinstance(value, str) and 0 < len(value) <= 256 and value.isprintable() else None
