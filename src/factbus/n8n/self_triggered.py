"""Gives health to the workflows that n8n triggers by itself, by counting each finished execution once."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, islice, takewhile

from factbus.aws.concurrently import concurrently
from factbus.aws.n8n_notes import Cursor, N8nNotes
from factbus.aws.secrets import MissingSecretError
from factbus.aws.stack import Stack
from factbus.delivery.http import Http
from factbus.domain.config import Config
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.fact import DAY
from factbus.domain.figures import HOUR, duration_bucket
from factbus.domain.n8n_execution import Execution
from factbus.n8n.api import N8nApi, N8nError

_MOST_NEW = 2000
_MOST_UNFINISHED = 5000
_REVISITED_PER_POLL = 25
_AT_ONCE = 4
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
    def listed(*, running: bool) -> list[Execution]:
        every = api.executions(cursor.workflow_id, span=(now - 2 * DAY, None), running=running)
        return list(islice(takewhile(lambda each: int(each.id) > cursor.newest, every), _MOST_NEW))

    first = listed(running=False)
    if not first:
        return []
    # A run that ends between two lists is in neither, so the third list is there to catch it.
    latest = {int(each.id): each for each in (*first, *listed(running=True), *listed(running=False))}
    return [each for number, each in latest.items() if number <= int(first[0].id)]


def _count(stack: Stack, name: str, consumer: N8nConsumer, ended: Iterable[Execution]) -> None:
    now = stack.now()

    def ended_at(execution: Execution) -> float:
        return min(execution.stopped_at.timestamp(), now) if execution.stopped_at else now

    for _, group in groupby(sorted(ended, key=ended_at), lambda each: ended_at(each) // HOUR):
        of_hour = list(group)
        counts = sum((_counts_of(each, consumer.sla_seconds) for each in of_hour), Counter[str]())
        stack.tallies.add_for_consumer(name, ended_at(of_hour[-1]), counts, _state(of_hour[-1]))


def _counts_of(execution: Execution, sla_seconds: float | None) -> Counter[str]:
    seconds = execution.seconds or 0
    counts = Counter([_state(execution)])
    if execution.succeeded:
        milliseconds = round(seconds * 1000)
        counts.update({"duration_ms": milliseconds, f"duration.{duration_bucket(milliseconds)}": 1})
    if sla_seconds:
        counts["sla_met" if execution.succeeded and seconds <= sla_seconds else "sla_missed"] += 1
    return counts


def _state(execution: Execution) -> str:
    return "completed" if execution.succeeded else "dead"
