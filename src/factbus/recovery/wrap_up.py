"""What follows a delivery's end: its dead letter, or the closing of one, and its outcome event.

The row stays due until all of it is done, and each step can be repeated. Neither the relay nor a
worker does this itself, so neither needs the right to read facts or dead letters.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from factbus.aws.blobs import BlobError
from factbus.aws.concurrently import concurrently
from factbus.aws.live_config import Live
from factbus.aws.stack import Stack
from factbus.dead_letters.filing import file_letter
from factbus.delivery.ledger import Ledger
from factbus.delivery.outcomes import publish_outcome
from factbus.delivery.resending import event_for
from factbus.domain import jsontext, transitions
from factbus.domain.dead_letter import Contents, DeadLetter
from factbus.domain.delivery import Delivery, DeliveryKey
from factbus.domain.fact import DAY, Fact
from factbus.domain.own_events import HEARTBEAT_CONSUMER


def wrap_up(stack: Stack, keys: Sequence[DeliveryKey]) -> None:
    """Does all that it can, then raises the first failure."""
    live = stack.live_config.get()
    ended = [each for each in stack.deliveries.get_many(keys).values() if each.needs_wrap_up]
    facts = stack.facts.get_many(each.key.fact for each in ended if _is_letter(each) or each.wants_outcome)
    _close_letters(stack, [str(each.key) for each in ended if each.round > 0 and not _is_letter(each)])

    def finish(delivery: Delivery) -> float:
        return _finish(stack, live, delivery, facts.get(delivery.key.fact))

    large = [each for each in ended if each.key.fact in facts and facts[each.key.fact].event.ref]
    groups = [[each for each in ended if each not in large], *([each] for each in large)]
    results = [pair for group in groups for pair in zip(group, concurrently(finish, group), strict=True)]
    done = [(each, until) for each, until in results if not isinstance(until, Exception)]

    def step(at: int, delivery: Delivery) -> Delivery | None:
        same = delivery.needs_wrap_up and delivery.round == done[at][0].round
        return transitions.wrapped_up(delivery, done[at][1]) if same else None

    Ledger(stack).advance([each for each, _ in done], step)
    for _, failure in results:
        if isinstance(failure, Exception):
            raise failure


def _finish(stack: Stack, live: Live, delivery: Delivery, fact: Fact | None) -> float:
    """Returns until when the delivery's row should be kept."""
    kept_until = delivery.kept_until
    if _is_letter(delivery):
        kept_until = max(kept_until, _file(stack, live, delivery, fact))
    if delivery.wants_outcome and fact:
        publish_outcome(stack, live, delivery, fact)
    return kept_until


def _file(stack: Stack, live: Live, delivery: Delivery, fact: Fact | None) -> float:
    now = stack.now()
    died_at = min(delivery.ended_at or now, now)
    name = fact.event.name if fact else delivery.name
    expires_at = died_at + live.config.category(name.partition(".")[0]).dead_letter_retention_days * DAY
    consumer = live.config.consumers.get(delivery.consumer)
    event = None
    try:
        if fact:
            stack.facts.keep(fact, expires_at, now)
            event = jsontext.dumps(event_for(stack, fact, delivery).detail()).decode()
    except BlobError:
        pass  # the letter is filed without its event, and its reason says so
    while True:
        earlier = stack.dead_letters.get(str(delivery.key))
        if earlier and _is_filed(delivery, earlier):
            return expires_at
        letter = DeadLetter(
            id=str(delivery.key),
            kind="exhausted",
            status="exhausted" if delivery.round else "pending",
            reason=delivery.reason or "no reason was recorded",
            consumer=delivery.consumer,
            registry=earlier.registry if earlier else consumer.dlq_registry if consumer else None,
            name=name,
            event_id=fact.event.id if fact else None,
            source=fact.event.source if fact else None,
            correlation_id=delivery.correlation_id,
            attempts=delivery.attempts + (earlier.attempts if earlier else 0),
            first_failed_at=delivery.first_failed_at or died_at,
            last_failed_at=died_at,
            expires_at=expires_at,
            round=delivery.round,
            queued_round=earlier.queued_round if earlier else None,
        )
        if file_letter(stack, letter, Contents(event=event), over=earlier):
            return expires_at


def _is_filed(delivery: Delivery, letter: DeadLetter) -> bool:
    """Times are compared only for equality, as a worker's clock may be wrong."""
    if delivery.first_failed_at not in (None, letter.first_failed_at):
        return False  # the letter outlasted an earlier fact of this identity
    return letter.round > delivery.round or (letter.round == delivery.round and letter.status != "retrying")


def _is_letter(delivery: Delivery) -> bool:
    return delivery.state == "dead" and delivery.consumer != HEARTBEAT_CONSUMER


def _close_letters(stack: Stack, ids: Sequence[str]) -> None:
    while retrying := [
        each for each in stack.dead_letters.get_many(ids).values() if each.status == "retrying"
    ]:
        changes = [(each, replace(each, status="replayed")) for each in retrying]
        closed = stack.dead_letters.change_many(changes, stack.now())
        ids = [each.id for each, done in zip(retrying, closed, strict=True) if not done]
