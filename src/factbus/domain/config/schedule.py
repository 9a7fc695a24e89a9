"""An entry of `schedules:` in settings.yaml."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, model_validator

from factbus.domain.config.fields import Prose, Section, seconds_of
from factbus.domain.cron import Cron
from factbus.domain.timetable import Timetable

_IN_WORDS = re.compile(r"(?:rate\()?\s*(\d+)\s*(minute|hour|day)s?\s*\)?", re.IGNORECASE)
_LONGEST_RATE = 366 * 86400


def _rate_seconds(value: object) -> object:
    if isinstance(value, str) and (found := _IN_WORDS.fullmatch(value.strip())):
        value = found[1] + found[2][0]
    seconds = seconds_of(value)
    if isinstance(seconds, int | float) and (not 60 <= seconds <= _LONGEST_RATE or seconds % 60):
        raise ValueError("must be whole minutes, from 1m to 366d, such as 15m, 6h or 7d")
    return seconds


class Schedule(Section):
    description: Prose = ""
    cron: str | None = None
    rate: Annotated[int | None, BeforeValidator(_rate_seconds)] = None
    timezone: str = "UTC"
    event: str = "schedule.cron_trigger"
    version: Annotated[int, Field(ge=1)] = 1
    payload: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _cron_or_rate(self) -> Self:
        if (self.cron is None) == (self.rate is None):
            raise ValueError("needs either `cron` or `rate`, and not both")
        return self

    @property
    def timetable(self) -> Timetable:
        return Timetable(Cron.parse(self.cron or ""), ZoneInfo(self.timezone))

    def moments_since(self, start: datetime) -> Iterator[datetime]:
        """A rate is counted here from 1970. AWS counts it from the deploy, and needs none of this."""
        if self.rate is None:
            return self.timetable.since(start)
        first = -int(-start.timestamp() // self.rate) * self.rate
        return (datetime.fromtimestamp(seconds, UTC) for seconds in count(first, self.rate))
