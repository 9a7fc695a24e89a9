"""Every way in which a delivery changes. Push and pull consumers share these rules.

waiting -> running -+-> completed | unconfirmed | shadowed | expired
   ^                +-> acknowledged -> (any of these, once its end is known)
   +----------------+-> dead -> waiting, by a replay
"""

from typing import Any

from msgspec.structs import replace

from factbus.domain.answer import Answer
from factbus.domain.decision import Chosen
from factbus.domain.delivery import Delivery, DeliveryKey, State, Step
from factbus.domain.fact import Fact

LONGEST_BACKOFF = 3600
LONGEST_UNSEEN = 6 * 3600
"""The sweep sees every open delivery this often, which lets it keep the fact alive."""
MOST_LAPSES = 5
_LONGEST_WAIT_BACKOFF = 60
_LONGEST_RING_BACKOFF = 900
_FIRST_STEPS, _LAST_STEPS = 5, 25


def opened(
    fact: Fact, chosen: Chosen, now: float, max_wait: float, *, audit: bool = False, outcome: bool = False
) -> Delivery:
    return Delivery(
        key=DeliveryKey(fact.key, chosen.consumer, audit),
        name=fact.event.name,
        correlation_id=fact.event.correlation_id,
        accepted_at=fact.accepted_at,
        give_up_at=int(now + max_wait) + 1,
        kept_until=fact.expires_at,
        priority=chosen.priority,
        retry=chosen.retry,
        sla_seconds=chosen.sla_seconds,
        wants_outcome=outcome,
        due=now,
    )


def leased(delivery: Delivery, now: float, seconds: float) -> Delivery:
    """Starts a try. `due` stays as it is, which saves two writes to the index."""
    if delivery.state == "running":
        # Nobody knows whether the call was made, so it spends no attempt, but a poison event must end.
        delivery = _noted(delivery, Step(at=now, what="lease ran out"), lapses=delivery.lapses + 1)
        if delivery.lapses >= MOST_LAPSES:
            return buried(delivery, now, f"its handler died or stalled {MOST_LAPSES} times while holding it")
    leases = delivery.leases + 1
    return replace(
        delivery, state="running", started_at=now, not_before=now + seconds, leases=leases, rings=0
    )


def extended(delivery: Delivery, now: float, seconds: float) -> Delivery:
    return replace(delivery, not_before=now + seconds)


def answered(delivery: Delivery, answer: Answer, now: float, jitter: float) -> Delivery:
    """Settles a try. `jitter` is a random number from 0 to 1."""
    if answer.kind == "acknowledged" and delivery.state == "acknowledged":
        found = answer.execution_id or delivery.execution_id
        return _awaiting(replace(delivery, execution_id=found), answer, now)
    spent = delivery.state == "running" and answer.kind not in ("unreachable", "expired")
    seconds = now - (delivery.started_at or now) if answer.seconds is None else answer.seconds
    step = Step(at=now, what=answer.kind, detail=answer.detail, seconds=round(seconds, 3))
    delivery = _receipted(_noted(delivery, step, attempts=delivery.attempts + spent), answer, now)
    match answer.kind:
        case "acknowledged":
            return _awaiting(replace(delivery, execution_id=answer.execution_id, waits=0), answer, now)
        case "unreachable":
            return _unreachable(delivery, answer, now, jitter)
        case "failed" if delivery.attempts < delivery.retry.attempts:
            backoff = delivery.retry.backoff_seconds * 2 ** max(0, delivery.attempts - 1)
            wait = _wait(min(backoff, LONGEST_BACKOFF), answer, jitter)
            return _deferred(delivery, "waiting", now, wait, waits=0)
        case "failed" | "refused":
            return _ended(delivery, "dead", now)
        case final:
            return _ended(delivery, final, now)


def buried(delivery: Delivery, now: float, reason: str) -> Delivery:
    """Ends a delivery that cannot be tried any more."""
    step = Step(at=now, what="given up", detail=reason)
    delivery = _noted(delivery, step, reason=reason, first_failed_at=delivery.first_failed_at or now)
    return _ended(delivery, "dead", now)


def rung(delivery: Delivery, now: float, *, back_off: bool) -> Delivery:
    """With `back_off`, each ring that goes unheard makes the sweep wait longer before the next."""
    if not back_off:
        return replace(delivery, due=now)
    wait = min(60 * (2**delivery.rings - 1), _LONGEST_RING_BACKOFF)
    return replace(delivery, due=now + wait, rings=min(delivery.rings + 1, 10))


def passed_over(delivery: Delivery, now: float, seen_after: float) -> Delivery:
    """Leaves it waiting. A held delivery is next seen `seen_after` past `due`: no later than its end."""
    if delivery.not_before > now and delivery.state != "running":
        return replace(delivery, due=min(delivery.not_before, now + LONGEST_UNSEEN))
    return replace(delivery, due=min(now, max(delivery.give_up_at, now + 60) - seen_after))


def skipped(delivery: Delivery, now: float) -> Delivery:
    """Notes that a repeated message found the work already done."""
    return _noted(delivery, Step(at=now, what="skipped", detail=f"already {delivery.state}"))


def wrapped_up(delivery: Delivery, kept_until: float) -> Delivery:
    return replace(delivery, due=None, kept_until=kept_until)


def replayed(delivery: Delivery, chosen: Chosen, now: float, max_wait: float, *, outcome: bool) -> Delivery:
    """A new round under the same key. Its SLA was settled by the first round."""
    fresh = Delivery(
        key=delivery.key,
        name=delivery.name,
        correlation_id=delivery.correlation_id,
        accepted_at=delivery.accepted_at,
        give_up_at=int(now + max_wait) + 1,
        kept_until=delivery.kept_until,
        priority=chosen.priority,
        retry=chosen.retry,
        wants_outcome=outcome,
        due=now,
        round=delivery.round + 1,
        first_failed_at=delivery.first_failed_at,
        steps=delivery.steps,
    )
    return _noted(fresh, Step(at=now, what="replayed"))


def _receipted(delivery: Delivery, answer: Answer, now: float) -> Delivery:
    done = answer.kind == "completed"
    processed = done or answer.processed
    taken = processed or answer.taken
    failed = answer.kind in ("failed", "refused", "unreachable")
    return replace(
        delivery,
        delivered_at=delivery.delivered_at or (now if taken else None),
        processed_at=now if processed else delivery.processed_at,
        completed_at=now if done else None,
        first_failed_at=delivery.first_failed_at or (now if failed else None),
        reason=answer.detail if failed else None,
        execution_id=answer.execution_id or delivery.execution_id,
        result=answer.result,
    )


def _unreachable(delivery: Delivery, answer: Answer, now: float, jitter: float) -> Delivery:
    if now >= delivery.give_up_at:
        return buried(delivery, now, f"still unreachable after max_wait: {answer.detail}")
    wait = _wait(min(2 ** min(delivery.waits, 10), _LONGEST_WAIT_BACKOFF), answer, jitter)
    return _deferred(delivery, "waiting", now, wait, waits=delivery.waits + 1)


def _awaiting(delivery: Delivery, answer: Answer, now: float) -> Delivery:
    age = now - (delivery.started_at or now)
    wait = min(max(1, age / 2), 60) if answer.retry_after is None else answer.retry_after
    return _deferred(delivery, "acknowledged", now, wait, rings=0)


def _wait(backoff: float, answer: Answer, jitter: float) -> float:
    return max(backoff * (0.75 + jitter / 2), answer.retry_after or 0)


def _deferred(delivery: Delivery, state: State, now: float, wait: float, **changes: Any) -> Delivery:
    # A Retry-After of years must not park a delivery for good.
    until = round(min(now + wait, max(delivery.give_up_at, now + LONGEST_BACKOFF)), 3)
    return replace(delivery, state=state, not_before=until, due=min(until, now + LONGEST_UNSEEN), **changes)


def _ended(delivery: Delivery, state: State, now: float) -> Delivery:
    wrap_up = state == "dead" or delivery.wants_outcome or delivery.round > 0
    return replace(delivery, state=state, ended_at=now, not_before=0, due=now if wrap_up else None)


def _noted(delivery: Delivery, step: Step, **changes: Any) -> Delivery:
    steps = (*delivery.steps, step)
    if len(steps) > _FIRST_STEPS + _LAST_STEPS:
        steps = steps[:_FIRST_STEPS] + steps[-_LAST_STEPS:]
    return replace(delivery, steps=steps, **changes)
