"""Counts open deliveries from the due index. A queue lacks those that a pause or a circuit holds."""

from itertools import islice, takewhile

from botocore.exceptions import ClientError
from msgspec.structs import replace

from factbus.aws.clients import error_code
from factbus.aws.stack import Stack
from factbus.domain.alert_types import ALERT_EVENTS
from factbus.domain.config import Config
from factbus.domain.delivery import Delivery
from factbus.domain.vitals import Backlog, Count

MOST_COUNTED = 1000
MOST_EXAMINED = 100
_EXAMINED_WITHOUT_SLA = 25
_PAGE = 300  # of each of four shards


def read_backlog(stack: Stack, config: Config, name: str, now: float, earlier: Backlog) -> Backlog:
    """Only rows say what is overdue. For a caller who may not read them, the last review's `earlier` does."""
    due = list(islice(stack.deliveries.waiting(name, page=_PAGE), MOST_COUNTED + 1))
    if not due:
        return Backlog()
    opened = Count(min(len(due), MOST_COUNTED), len(due) > MOST_COUNTED)
    examined = due[: MOST_EXAMINED if _has_sla(config, name) else _EXAMINED_WITHOUT_SLA]
    try:
        rows = [each for each in stack.deliveries.get_many(e.key for e in examined).values() if each.is_open]
    except ClientError as error:
        if error_code(error) != "AccessDeniedException":
            raise
        overdue = earlier.overdue if earlier.overdue.number <= opened.number else opened
        alerts = min(earlier.overdue_alerts, overdue.number)
        return replace(earlier, open=opened, overdue=overdue, overdue_alerts=alerts)
    late = [each for each in rows if each.sla_seconds and now - each.accepted_at > each.sla_seconds]
    waiting = [each for each in rows if each.state != "acknowledged" and not each.being_tried(now)]
    max_wait = config.consumers[name].max_wait_seconds
    return Backlog(
        open=replace(opened, number=opened.number - len(examined) + len(rows)),  # the index lags
        overdue=Count(len(late), bool(late) and len(due) > len(examined)),
        overdue_alerts=sum(each.name in ALERT_EVENTS for each in late),
        waiting_since=min((_opened_at(each, max_wait, now) for each in waiting), default=None),
        unreachable_for=max((_unreachable_for(e) for e in rows if e.name not in ALERT_EVENTS), default=0),
    )


def _has_sla(config: Config, name: str) -> bool:
    by_route = (route.sla_seconds for route in config.routes if name in route.to)
    return bool(config.consumers[name].sla_seconds) or any(by_route)


def _unreachable_for(delivery: Delivery) -> float:
    calls = list(takewhile(lambda step: step.what == "unreachable", reversed(delivery.steps)))
    return calls[0].at - calls[-1].at if calls else 0


def _opened_at(delivery: Delivery, max_wait: float, now: float) -> float:
    """A replay or a backfill waits from when it was asked for, and not from its old event's acceptance."""
    return min(max(delivery.accepted_at, delivery.give_up_at - max_wait - 1), delivery.due or now, now)
