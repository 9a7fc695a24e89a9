"""Gives health to the workflows that n8n triggers by itself, by counting each finished execution once."""

import logging
from collections.abc import Iterable
from itertools import groupby, islice, takewhile
from typing import Literal

from msgspec.structs import replace

from factbus.aws.concurrently import concurrently
from factbus.aws.n8n_notes import Cursor, N8nNotes
from factbus.aws.secrets import MissingSecretError
from factbus.aws.stack import Stack
from factbus.delivery.http import Http
from factbus.domain.config import Config
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.delivery import Delivery, DeliveryKey, Step
from factbus.domain.fact import DAY
from factbus.domain.figures import added, counts_of
from factbus.domain.n8n_execution import Execution
from factbus.n8n.api import N8nApi, N8nError

_MOST_NEW = 2000
_MOST_UNFINISHED = 5000
_REVISITED_PER_POLL = 25
_AT_ONCE = 4
_SLOT_SECONDS = 300  # the counters' finest grain
_log = logging.getLogger(__name__)


def poll_self_triggered(
    stack: Stack, deadline: float, *, config: Config | None = None, on_worker: bool = False
) -> None:
    """A job of the sweep, and of a worker for the workflows that are `via: worker`."""
    watched = [
        (name, consumer)
        for name, consumer in (config or stack.live_config.get().config).consumers.items()
        if isinstance(consumer, N8nConsumer)
        and not consumer.takes_deliveries
        and consumer.pulled == on_worker
        if consumer.api_key_secret and consumer.workflow_id and consumer.instance_url
    ]
    http = Http(_AT_ONCE)

    def poll_each(lane: int) -> None:
        for name, consumer in watched[lane::_AT_ONCE]:
            try:
                _poll(stack, name, consumer, N8nApi.of(stack, consumer, http, deadline - stack.now()))
            except (N8nError, MissingSecretError) as error:  # the next poll catches up
                _log.warning("executions were not read", extra={"consumer": name, "reason": str(error)})

    for failure in concurrently(poll_each, range(min(_AT_ONCE, len(watched)))):
        if failure:
            raise failure


def _poll(stack: Stack, name: str, consumer: N8nConsumer, api: N8nApi) -> None:
    notes, workflow_id = N8nNotes(stack.state_table, name), consumer.workflow_id or ""
    stored = notes.cursor()
    cursor = stored if stored and stored.workflow_id == workflow_id else Cursor(workflow_id=workflow_id)
    new = _new_executions(api, cursor, stack.now())
    revisited = filter(None, map(api.execution, cursor.unfinished[:_REVISITED_PER_POLL]))
    seen = [*revisited, *new]
    unfinished = (*cursor.unfinished[_REVISITED_PER_POLL:], *(int(e.id) for e in seen if not e.ended))
    newest = max((int(each.id) for each in new), default=cursor.newest)
    moved = Cursor(workflow_id=workflow_id, newest=newest, unfinished=unfinished[-_MOST_UNFINISHED:])
    # Whoever moves the cursor counts, so two workers never count an execution twice.
    if moved != cursor and notes.move_cursor(stored, moved):
        # A schedule's trial runs in the editor say nothing of its health.
        real = (each for each in seen if each.mode != "manual" or consumer.trigger == "manual")
        _count(stack, name, consumer, (each for each in real if each.ended))


def _new_executions(api: N8nApi, cursor: Cursor, now: float) -> list[Execution]:
    def listed(status: Literal["running"] | None = None) -> list[Execution]:
        every = api.executions(cursor.workflow_id, span=(now - 2 * DAY, None), status=status)
        return list(islice(takewhile(lambda each: int(each.id) > cursor.newest, every), _MOST_NEW))

    first = listed()
    if not first:
        return []
    # A run that ends between two lists is in neither, so the third list is there to catch it.
    latest = {int(each.id): each for each in (*first, *listed("running"), *listed())}
    return [each for number, each in latest.items() if number <= int(first[0].id)]


def _count(stack: Stack, name: str, consumer: N8nConsumer, ended: Iterable[Execution]) -> None:
    """By when each ended, so that catching up does not make an old failure recent."""
    now = stack.now()

    def ended_at(execution: Execution) -> float:
        return min(execution.stopped_at.timestamp(), now) if execution.stopped_at else now

    for _, group in groupby(sorted(ended, key=ended_at), lambda each: ended_at(each) // _SLOT_SECONDS):
        runs = [_as_delivery(name, consumer, each, ended_at(each)) for each in group]
        counts = added(counts_of(replace(run, state="running"), run) for run in runs)
        stack.tallies.add_for_consumer(name, runs[-1].ended_at or now, counts, runs[-1].state)


def _as_delivery(name: str, consumer: N8nConsumer, execution: Execution, ended_at: float) -> Delivery:
    """So that a run counts just as a delivery does."""
    seconds = execution.seconds or 0
    return Delivery(
        key=DeliveryKey("", name),
        name="",
        correlation_id="",
        accepted_at=ended_at - seconds,
        give_up_at=0,
        kept_until=0,
        state="completed" if execution.succeeded else "dead",
        sla_seconds=consumer.sla_seconds,
        ended_at=ended_at,
        steps=(Step(at=ended_at, what=execution.status, seconds=seconds),),
    )
