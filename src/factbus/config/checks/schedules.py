"""Each schedule can fire, and its event is one that the taxonomy accepts."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from zoneinfo import available_timezones

import jsonschema_rs

from factbus.config.problems import Place, Problem
from factbus.domain import jsontext
from factbus.domain.config import Config
from factbus.domain.config.schedule import Schedule
from factbus.domain.cron import Cron, CronError
from factbus.domain.event import InvalidEventError
from factbus.domain.firing import OWN_KEYS, scheduled_event
from factbus.domain.schemas import Schemas
from factbus.domain.spelling import did_you_mean

MOST_SCHEDULES = 50
MOST_PAYLOAD_BYTES = 2048  # a payload is in the template up to three times, and a template holds 1 MB
_SOME_MOMENT = datetime(2027, 1, 1, tzinfo=UTC)


def check(config: Config) -> Iterator[Problem]:
    schedules = config.settings.schedules
    if len(schedules) > MOST_SCHEDULES:
        message = f"there are {len(schedules)} schedules, and the limit is {MOST_SCHEDULES}"
        yield Problem(("settings", "schedules"), message, "remove some, or use a second stage")
    for name, schedule in schedules.items():
        path = ("settings", "schedules", name)
        yield from _timing(path, schedule)
        yield from _event(path, name, schedule, config)


def _timing(path: Place, schedule: Schedule) -> Iterator[Problem]:
    if schedule.cron is not None:
        try:
            Cron.parse(schedule.cron)
        except CronError as error:
            yield Problem((*path, "cron"), str(error))
    if schedule.timezone == "UTC":
        return
    if schedule.timezone not in _zones():
        advice = did_you_mean(schedule.timezone, _zones()) or "use a name such as Europe/Berlin"
        yield Problem((*path, "timezone"), "is not an IANA time zone", advice)
    elif schedule.rate is not None:
        advice = "for a time of day, use `cron`"
        yield Problem((*path, "timezone"), "has no effect on a rate", advice, warning=True)


def _event(path: Place, name: str, schedule: Schedule, config: Config) -> Iterator[Problem]:
    for key in schedule.payload.keys() & OWN_KEYS:
        yield Problem((*path, "payload", key), "is filled in at each firing", "use another key")
    if (size := len(jsontext.dumps(schedule.payload))) > MOST_PAYLOAD_BYTES:
        message = f"is {size:,} bytes, and the limit is {MOST_PAYLOAD_BYTES:,}"
        yield Problem((*path, "payload"), message, "let the consumer look up the rest")
    if not schedule.event.startswith("schedule."):
        advice = "use a type of the category schedule, such as schedule.cron_trigger"
        yield Problem((*path, "event"), f"{schedule.event} is not a schedule.* event", advice)
        return
    try:
        event = scheduled_event(name, schedule, _SOME_MOMENT)
        event.content_hash()
        Schemas(config).validate(event)
    except InvalidEventError as error:
        yield Problem(path, f"its event would be rejected: {error}", rests_on="categories")
    except (ValueError, jsonschema_rs.ReferencingError):
        pass  # the schema itself is broken, which its own check reports


@cache
def _zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})
