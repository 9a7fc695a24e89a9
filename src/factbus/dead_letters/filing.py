"""Files a dead letter: its row first, then its message in the SQS dead-letter queue."""

from typing import Any

from msgspec.structs import replace

from factbus.aws.queues import Outgoing
from factbus.aws.stack import Stack
from factbus.domain import jsontext, limits
from factbus.domain.dead_letter import Contents, DeadLetter
from factbus.domain.event import timestamp_of

_MESSAGE_EVENT_BYTES = 900_000


def file_letter(stack: Stack, letter: DeadLetter, contents: Contents, over: DeadLetter | None = None) -> bool:
    """False if another writer filed it first. After a crash between the two steps, the sweep announces it."""
    stored = stack.dead_letters.put(letter, contents, stack.now(), over=over)
    # While the message of an earlier death is still in the queue, tidying removes that one first.
    if stored and stored.queued_round is None:
        announce(stack, stored, contents)
    return stored is not None


def announce(stack: Stack, letter: DeadLetter, contents: Contents) -> None:
    fields = describe(letter)
    if len(text := jsontext.dumps(events := describe_contents(contents))) <= _MESSAGE_EVENT_BYTES:
        fields |= events
    else:
        fields["event_omitted"] = f"{len(text):,} bytes; see `factbus dlq show {letter.id}`"
    if not stack.queues.send_one(stack.names.dlq(letter.registry), Outgoing(fields)):
        return  # left out of step, so that tidying looks for a second copy
    current: DeadLetter | None = letter
    while current:  # the message is there, whatever has happened to the letter meanwhile
        if stack.dead_letters.change(current, replace(current, queued_round=letter.round), stack.now()):
            return
        current = stack.dead_letters.get(letter.id)


def describe(letter: DeadLetter) -> dict[str, Any]:
    """A letter as the CLI, the API and its SQS message show it."""
    return {
        "id": letter.id,
        "kind": letter.kind,
        "status": letter.status,
        "consumer": letter.consumer,
        "reason": letter.reason,
        "attempts": letter.attempts,
        "replays": letter.round,
        "category": letter.category,
        "event_type": letter.name,
        "event_id": letter.event_id,
        "source": letter.source,
        "correlation_id": letter.correlation_id,
        "first_failed_at": timestamp_of(letter.first_failed_at),
        "last_failed_at": timestamp_of(letter.last_failed_at),
        "expires_at": timestamp_of(letter.expires_at),
    }


def describe_contents(contents: Contents) -> dict[str, Any]:
    """`event` is JSON where it can be read as such, and otherwise the text as it came."""
    arrival = contents.arrival
    fields = {"event": _readable(arrival.detail if arrival else contents.event)}
    if arrival:
        fields["entry"] = {
            "EventId": arrival.bus_id,
            "Source": arrival.entry_source,
            "DetailType": arrival.entry_name,
        }
    if contents.recorded:
        fields["recorded_event"] = _readable(contents.recorded)
    return fields


def _readable(text: str | None) -> Any:
    try:
        value = jsontext.loads(text or "null")
        jsontext.canonical(value, limits.PAYLOAD_DEPTH + 1)
    except jsontext.JsonError:
        return text
    return value
