"""Takes one arrival to its end: a fact, a duplicate, a conflict or a rejection."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError
from msgspec.structs import replace

from factbus.aws.concurrently import concurrently
from factbus.aws.facts import Known, Taken
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.domain import jsontext
from factbus.domain.arrival import Arrival
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.fact import Fact
from factbus.errors import FactbusError
from factbus.ingest.admission import admit, key_of, rehydrated
from factbus.ingest.recording import Recording, record, record_together

CONFLICT = "id: this source has already used it for other content; give each new event a new id"


class Finding(NamedTuple):
    outcome: Literal["recorded", "copy", "duplicate", "conflict", "rejected"]
    """A copy is the recorded bus event itself, brought in by a second rule or received again."""
    arrival: Arrival
    event: Event | None = None
    recording: Recording | None = None
    reason: str = ""


class Admitted(NamedTuple):
    """Valid, and no repeat as far as is known."""

    arrival: Arrival
    live: Live
    fact: Fact
    contested: bool
    """Its identity was seen with other content, so it would cancel any transaction that it shared."""


def examine(stack: Stack, live: Live, arrival: Arrival, event: Event) -> Finding:
    """Records the event if it is new and valid."""
    judged = judge(stack, live, arrival, event)
    return _concluded(stack, judged) if isinstance(judged, Admitted) else judged


def judge(
    stack: Stack, live: Live, arrival: Arrival, event: Event, known: Known | None = None
) -> Finding | Admitted:
    """Writes nothing. `known` is what a read found under its identity."""
    if known and known.bus_id == arrival.bus_id:
        return Finding("copy", arrival, event)
    content = None
    try:
        if event.ref:
            event = rehydrated(stack, event)
        content = event.content_hash()
        if known and known.content == content:
            return Finding("duplicate", arrival, event)
        return Admitted(arrival, *_admitted(stack, live, arrival, event, content), contested=bool(known))
    except InvalidEventError as error:
        return _refused(stack, arrival, event, content, str(error))
    except (BotoCoreError, ClientError, FactbusError):
        raise
    except Exception as error:
        # An event that trips a fault in factbus must not come back for 14 days.
        return _refused(stack, arrival, event, None, f"factbus failed on it with {type(error).__name__}")


def record_all(stack: Stack, admitted: Sequence[Admitted], last_start: float) -> list[Finding | Exception]:
    """Together where it can, and the rest one by one for as long as there is time."""
    shared = iter(record_together(stack, [(each.live, each.fact) for each in admitted if not each.contested]))
    results = [(each, None if each.contested else next(shared)) for each in admitted]

    def conclude(each: Admitted, result: Recording | Taken | None) -> Finding:
        if result is None and stack.now() > last_start:
            raise FactbusError("the invocation has too little time left to record it")
        return _concluded(stack, each, result)

    return concurrently(lambda pair: conclude(*pair), results, waits=lambda pair: pair[1] is None)


def _concluded(stack: Stack, admitted: Admitted, result: Recording | Taken | None = None) -> Finding:
    """Records it by itself, unless a shared transaction has given its `result`."""
    arrival, event = admitted.arrival, admitted.fact.event
    result = result or record(stack, admitted.live, admitted.fact)
    if not isinstance(result, Taken):
        return Finding("recorded", arrival, event, result)
    if result.conflict:
        return Finding("conflict", _with_payload(arrival, event), event, reason=CONFLICT)
    return Finding("copy" if result.bus_id == arrival.bus_id else "duplicate", arrival, event)


def _admitted(stack: Stack, live: Live, arrival: Arrival, event: Event, content: str) -> tuple[Live, Fact]:
    try:
        return live, admit(stack, live, arrival, event, content)
    except InvalidEventError:
        newest = stack.live_config.get(fresh=True)  # its type may have been applied a moment ago
        if newest.key == live.key:
            raise
        return newest, admit(stack, newest, arrival, event, content)


def _refused(stack: Stack, arrival: Arrival, event: Event, content: str | None, reason: str) -> Finding:
    # A repeat of what an earlier config accepted is still a repeat.
    known = stack.facts.known([key_of(event)]).get(key_of(event))
    if known and known.bus_id == arrival.bus_id:
        return Finding("copy", arrival, event)
    if known and known.content == content:
        return Finding("duplicate", arrival, event)
    return Finding("rejected", _with_payload(arrival, event) if content else arrival, event, reason=reason)


def _with_payload(arrival: Arrival, event: Event) -> Arrival:
    """An upload expires on its own schedule, so a dead letter holds the payload and not the `$ref`."""
    if "$ref" not in jsontext.loads(arrival.detail):
        return arrival
    return replace(arrival, detail=jsontext.dumps(event.detail()).decode())
