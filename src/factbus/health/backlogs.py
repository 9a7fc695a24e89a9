"""Counts open deliveries from the due index. A queue lacks those that a pause or a circuit holds."""

from collections.abc import Sequence
from itertools import islice

from botocore.exceptions import ClientError

from factbus.aws.clients import error_code
from factbus.aws.deliveries import Due
from factbus.aws.stack import Stack
from factbus.domain.alert_types import ALERT_EVENTS
from factbus.domain.config import Config
from factbus.domain.vitals import Backlog, Count

MOST_COUNTED = 1000
MOST_EXAMINED = 100
_PAGE = 300  # of each of four shards


def with_sla(config: Config) -> set[str]:
    routed = {name for route in config.routes if route.sla_seconds for name in route.to}
    return routed | {name for name, consumer in config.consumers.items() if consumer.sla_seconds}


def read_backlog(stack: Stack, consumer: str, now: float, *, has_sla: bool, earlier: Backlog) -> Backlog:
    """`earlier` is the last review's. It says what is overdue to a caller who may read the index alone."""
    due = list(islice(stack.deliveries.waiting(consumer, page=_PAGE), MOST_COUNTED + 1))
    if not due:
        return Backlog()
    opened = Count(min(len(due), MOST_COUNTED), len(due) > MOST_COUNTED)
    try:
        overdue, alerts = _overdue(stack, due, now) if has_sla else (Count(), 0)
    except ClientError as error:
        if error_code(error) != "AccessDeniedException":
            raise
        overdue = earlier.overdue if earlier.overdue.number <= opened.number else opened
        alerts = min(earlier.overdue_alerts, overdue.number)
    return Backlog(opened, overdue, alerts, due[0].due if due[0].due <= now else None)


def _overdue(stack: Stack, due: Sequence[Due], now: float) -> tuple[Count, int]:
    rows = stack.deliveries.get_many(each.key for each in due[:MOST_EXAMINED]).values()
    late = [
        row for row in rows if row.is_open and row.sla_seconds and now - row.accepted_at > row.sla_seconds
    ]
    more = bool(late) and len(due) > MOST_EXAMINED
    return Count(len(late), more), sum(row.name in ALERT_EVENTS for row in late)
