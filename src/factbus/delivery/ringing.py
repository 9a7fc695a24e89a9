"""Sends doorbells, each with the event as its consumer may see it, and the stack's other messages."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from factbus.aws.concurrently import concurrently
from factbus.aws.queues import Outgoing, body_of, packed
from factbus.aws.schema import RELAY_OUTBOX, outbox_prefix
from factbus.aws.stack import Stack
from factbus.domain import jsontext
from factbus.domain.arrival import private_message
from factbus.domain.decision import Restrictions
from factbus.domain.delivery import Delivery
from factbus.domain.doorbell import Chore, Doorbell
from factbus.domain.event import Event
from factbus.domain.layout import ConsumerQueue, Layout
from factbus.domain.scrub import scrubbed

_INLINE_BYTES = 96 * 1024  # ten of them fit one SQS message
_log = logging.getLogger(__name__)


class Ring(NamedTuple):
    delivery: Delivery
    event: Event
    """With its whole payload."""
    scrub: tuple[str, ...] = ()


def ring(stack: Stack, layout: Layout, rings: Iterable[Ring]) -> None:
    """Never raises: the rows are committed, so the sweep rings again for whatever fails here."""
    bodies = _Bodies(stack)
    by_queue: dict[ConsumerQueue, list[Doorbell]] = defaultdict(list)
    for each in rings:
        delivery = each.delivery
        queue = layout.queue_for(delivery.consumer, delivery.priority)
        try:
            bell = bodies.doorbell(each, outbox_prefix(delivery.consumer) if queue.pulled else RELAY_OUTBOX)
        except Exception:
            _log.exception("a doorbell was not made", extra={"correlation_id": delivery.correlation_id})
            continue
        by_queue[queue].append(bell)

    def send(queue: ConsumerQueue) -> None:
        messages = map(_ordered, by_queue[queue]) if queue.pulled else map(Outgoing, shared(by_queue[queue]))
        stack.queues.send(stack.names.resource(queue.suffix), list(messages))

    for queue, failure in zip(by_queue, concurrently(send, list(by_queue)), strict=True):
        if failure:
            _log.error("doorbells were not sent", exc_info=failure, extra={"queue": queue.suffix})


def shared(bells: Iterable[Doorbell]) -> list[Doorbell]:
    """Up to ten to a message. Only those due at one moment share, so the sweep can count their messages."""
    alike: dict[object, list[Doorbell]] = defaultdict(list)
    for bell in bells:
        alike[bell.delivery.consumer, bell.delivery.due].append(bell)
    groups = (group for together in alike.values() for group in packed(together, body_of))
    return [replace(first, more=tuple(more)) for first, *more in groups]


def ask_for(stack: Stack, chores: Sequence[Chore], delay: float = 0) -> None:
    """Never raises: the sweep does every chore anyway."""
    try:
        stack.queues.send(stack.names.chores, [Outgoing(chore, delay) for chore in chores])
    except Exception:
        _log.exception("chores were not sent")


def publish_own(stack: Stack, events: Sequence[Event], inherited: Restrictions | None = None) -> None:
    """Hands the stack's own events to ingest, by the queue that no producer can reach."""
    messages = [Outgoing(private_message(event, inherited or Restrictions())) for event in events]
    stack.queues.send(stack.names.intake("private"), messages)


def _ordered(bell: Doorbell) -> Outgoing:
    delivery = bell.delivery
    unique = hashlib.sha256(f"{delivery.key} {delivery.revision}".encode()).hexdigest()
    return Outgoing(bell, group=bell.order_key or delivery.key.fact, unique=unique)


def _order_key(event: Event) -> str | None:
    incident = event.payload.get("incident") if event.category == "incident" else None
    subject = event.conversation_id or (f"incident\n{incident}" if incident else None)
    return hashlib.sha256(subject.encode()).hexdigest()[:32] if subject else None


class _Bodies:
    """Scrubs, encodes and uploads an event once for all the consumers that see it alike."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._texts: dict[object, bytes] = {}
        self._keys: dict[object, str] = {}

    def doorbell(self, ring: Ring, outbox: str) -> Doorbell:
        delivery, event, scrub = ring
        view = (delivery.key.fact, delivery.key.audit, scrub)
        if view not in self._texts:
            self._texts[view] = jsontext.dumps({**event.detail(), "payload": scrubbed(event.payload, scrub)})
        text = self._texts[view]
        if len(text) <= _INLINE_BYTES:
            return Doorbell(delivery=delivery, body=msgspec.Raw(text), order_key=_order_key(event))
        if (view, outbox) not in self._keys:
            self._keys[view, outbox] = self._stack.blobs.put(outbox, text)
        return Doorbell(delivery=delivery, body_key=self._keys[view, outbox], order_key=_order_key(event))
