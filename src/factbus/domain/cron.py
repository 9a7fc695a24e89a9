"""Reads ordinary five-field cron."""

import calendar
import re
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

from factbus.errors import FactbusError

WEEKDAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_TERM = re.compile(r"(?:\*|(\w{1,9})(?:-(\w{1,9}))?)(?:/(\d{1,9}))?", re.ASCII)
_LEAP_YEAR = 2028


class CronError(FactbusError):
    """The text is not a cron expression that can fire."""


class _Field(NamedTuple):
    title: str
    values: range
    names: tuple[str, ...] = ()

    def read(self, text: str) -> frozenset[int]:
        return frozenset(value for term in text.split(",") for value in self._term(term))

    def _term(self, term: str) -> list[int]:
        found = _TERM.fullmatch(term)
        if not found:
            raise CronError(
                f"the {self.title} has {term!r}: write *, 5, 1-5, */5 or 1-5/2, with commas between"
            )
        start, end, step = found[1], found[2], int(found[3] or 1)
        low, size = self.values[0], len(self.values)
        if not 1 <= step <= size:
            raise CronError(f"the {self.title}'s step must be 1 to {size}; for a longer interval use `rate`")
        first = self._value(start) if start else low
        last = self._value(end) if end else first if start and not found[3] else self.values[-1]
        # A range may run past the field's end, as fri-mon and 22-2 do.
        span = range(first, last + (size if last < first else 0) + 1, step)
        return [low + (value - low) % size for value in span]

    def _value(self, text: str) -> int:
        for value, name in zip(self.values, self.names, strict=False):
            if text in (name, name[:3]):
                return value
        highest = 7 if self.names == WEEKDAYS else self.values[-1]  # Sunday is 0 and also 7
        if text.isdigit() and self.values[0] <= int(text) <= highest:
            return int(text)
        named = f", or a name such as {self.names[1][:3]}" if self.names else ""
        raise CronError(f"the {self.title} has {text!r}: it takes {self.values[0]} to {highest}{named}")


_FIELDS = (
    _Field("minute", range(60)),
    _Field("hour", range(24)),
    _Field("day of the month", range(1, 32)),
    _Field("month", range(1, 13), _MONTHS),
    _Field("day of the week", range(7), WEEKDAYS),
)


@dataclass(frozen=True)
class Cron:
    """A date matches by its day of the month or by its weekday. A field that has no say is empty."""

    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    """Sunday is 0."""

    @classmethod
    def parse(cls, text: str) -> Self:
        texts = _five_fields(text)
        minutes, hours, days, months, weekdays = (f.read(t) for f, t in zip(_FIELDS, texts, strict=True))
        day_text, weekday_text = texts[2], texts[4]
        if weekday_text in ("*", "*/1"):
            weekdays = frozenset()
        elif day_text in ("*", "*/1"):
            days = frozenset()
        elif "*" in day_text + weekday_text:
            raise CronError(
                "crons disagree on whether both day fields must match when one has a * and a step: "
                "to fire when either does, write a range in place of the *, such as 1-31/2"
            )
        if not weekdays and min(days) > max(calendar.monthrange(_LEAP_YEAR, month)[1] for month in months):
            raise CronError(f"would never fire: none of its months has a day {min(days)}")
        return cls(minutes, hours, days, months, weekdays)

    def covers(self, day: date) -> bool:
        return day.month in self.months and (day.day in self.days or day.isoweekday() % 7 in self.weekdays)


def _five_fields(text: str) -> list[str]:
    text = text.strip().lower()
    if text.startswith("@") and text not in _MACROS:
        raise CronError(f"is not one of {', '.join(_MACROS)}")
    texts = _MACROS.get(text, text).split()
    if len(texts) != len(_FIELDS):
        raise CronError(
            f"has {len(texts)} field(s), and takes five: minute, hour, day of the month, month and day of "
            "the week, as in '30 2 * * mon-fri'. There is no field for seconds or the year"
        )
    return ["*" if each == "?" and at in (2, 4) else each for at, each in enumerate(texts)]
