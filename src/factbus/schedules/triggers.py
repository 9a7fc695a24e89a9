"""Plans the AWS schedules that make the config's schedules fire."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from factbus.aws.schema import FORMAT
from factbus.domain.aws_cron import clock_change_expression, expressions
from factbus.domain.config.schedule import Schedule
from factbus.domain.firing import SCHEDULED_TIME, Firing


class Trigger(NamedTuple):
    name: str
    expression: str
    timezone: str
    firing: Firing

    @property
    def message(self) -> str:
        """Only `at` keeps its `<`, so AWS fills in nothing that a payload happens to hold."""
        fields = {"v": FORMAT, **self.firing.model_dump(mode="json", exclude_defaults=True)}
        text = json.dumps(fields, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
        return f'{text[:-1]},"at":"{SCHEDULED_TIME}"}}'


def aws_triggers(schedules: Mapping[str, Schedule]) -> Iterator[Trigger]:
    for name, schedule in _without_prose(schedules).items():
        firing = Firing(schedules={name: schedule})
        if schedule.rate is not None:
            yield Trigger(name, f"rate({schedule.rate // 60} minutes)", "UTC", firing)
            continue
        timetable = schedule.timetable
        for suffix, expression in zip(("", ".weekdays"), expressions(timetable.cron), strict=False):
            yield Trigger(name + suffix, expression, schedule.timezone, firing)
        if extra := clock_change_expression(timetable):
            yield Trigger(
                f"{name}.clock-change", extra, "UTC", firing.model_copy(update={"only_if_due": True})
            )


def emulator_trigger(schedules: Mapping[str, Schedule]) -> Trigger:
    """MiniStack ignores time zones, so it asks each minute what is due."""
    firing = Firing(schedules=_without_prose(schedules), only_if_due=True)
    return Trigger("every-minute", "cron(* * * * ? *)", "UTC", firing)


def _without_prose(schedules: Mapping[str, Schedule]) -> dict[str, Schedule]:
    """An update restarts a rate's count, which a reworded description should not do."""
    return {name: each.model_copy(update={"description": ""}) for name, each in schedules.items()}
