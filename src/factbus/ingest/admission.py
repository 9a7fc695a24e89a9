"""Makes a fact of an arrival, not yet recorded, or says why it cannot be one."""

from itertools import islice

from msgspec.structs import replace

from factbus.aws.blobs import BlobError
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.domain import jsontext, limits
from factbus.domain.arrival import Arrival
from factbus.domain.decision import Chosen
from factbus.domain.event import SYSTEM_SOURCE, Event, InvalidEventError
from factbus.domain.fact import DAY, Fact, fact_key
from factbus.domain.judgement import read_event, read_payload
from factbus.domain.own_events import HEARTBEAT, HEARTBEAT_CONSUMER
from factbus.domain.payload_ref import type_prefix

_MOST_NAMESAKES = 100


def envelope_of(arrival: Arrival) -> Event:
    """The event, with an id. Raises InvalidEventError."""
    if arrival.entry_source is None:
        raise InvalidEventError("the message is not an EventBridge event, or is nested too deeply to read")
    try:
        detail = jsontext.loads(arrival.detail)
    except jsontext.JsonError as error:
        raise InvalidEventError(f"Detail: {error}") from None
    event = read_event(detail, arrival.entry_source, arrival.entry_name)
    return event if event.id else event.model_copy(update={"id": arrival.bus_id})


def key_of(event: Event) -> str:
    return fact_key(event.source, event.id or "")


def rehydrated(stack: Stack, event: Event) -> Event:
    if event.ref is None:
        return event
    key = stack.blobs.key_of(event.ref)
    if key is None:
        raise InvalidEventError("$ref: points outside this stack's bucket")
    prefix = type_prefix(event.source, event.name)
    if not key.startswith(prefix) or len(key) != len(prefix) + 64 or not key[len(prefix) :].isalnum():
        raise InvalidEventError(f"$ref: belongs to another source or type; its key must be {prefix}<sha-256>")
    try:
        return event.with_payload(read_payload(stack.blobs.get(key, limits.PAYLOAD_BYTES)))
    except BlobError as error:
        raise InvalidEventError(f"$ref: {error}") from None


def admit(stack: Stack, live: Live, arrival: Arrival, event: Event, content: str) -> Fact:
    """Judges the event by this one config version. Raises InvalidEventError."""
    heartbeat = (event.name, event.source) == (HEARTBEAT, SYSTEM_SOURCE) and stack.marks.has(
        "heartbeat", event.id or ""
    )
    decision = live.judge.decide(event, trusted=arrival.trusted or heartbeat, inherited=arrival.inherited)
    if heartbeat:
        decision = replace(decision, chosen=(*decision.chosen, Chosen(consumer=HEARTBEAT_CONSUMER)))
    days = 1 if heartbeat else live.config.category(event.category).retention_days
    hops, now = _hops(stack, event), stack.now()
    return Fact(
        key=key_of(event),
        event=event,
        content=content,
        decision=decision,
        bus_id=arrival.bus_id,
        accepted_at=min(arrival.accepted_at, now),
        recorded_at=now,
        expires_at=int(now) + days * DAY,
        hops=hops,
        inherited=arrival.inherited,
    )


def _hops(stack: Stack, event: Event) -> int:
    """Taken from the cause's fact, and never from the event, so that no loop can reset it."""
    if event.causation_id is None:
        return 0
    namesakes = list(islice(stack.facts.with_id(event.causation_id), _MOST_NAMESAKES))
    related = [fact for fact in namesakes if fact.event.correlation_id == event.correlation_id]
    causes = related or (namesakes if len(namesakes) == 1 else [])
    hops = max((cause.hops + 1 for cause in causes), default=0)
    if hops > limits.HOPS:
        raise InvalidEventError(
            f"causation_id: the chain of causes is past the limit of {limits.HOPS} hops; "
            "look for a consumer that publishes what it consumes"
        )
    return hops
