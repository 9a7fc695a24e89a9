"""The moments at which a cron expression fires in a time zone, clock changes included."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from factbus.domain.cron import Cron

_MINUTE = timedelta(minutes=1)
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Timetable:
    """What fires in every hour follows real time. Any other time of day fires exactly once: on its first
    pass when the clocks go back, and at the jump when they skip it. Moments are in UTC.
    """

    cron: Cron
    zone: ZoneInfo

    def since(self, start: datetime) -> Iterator[datetime]:
        """In order, from `start` on, without end."""
        first_day = start.astimezone(self.zone).date() - _DAY  # a jump can carry a firing past midnight
        for days in count():
            for moment in sorted(self.on(first_day + days * _DAY)):
                if moment >= start:
                    start = moment + _MINUTE
                    yield moment

    def on(self, day: date) -> set[datetime]:
        return {moment for wall in self._wall_times(day) for moment in self._moments(wall)}

    def owed_to_a_clock_change(self, day: date) -> set[datetime]:
        """The firings of a time that the clock skips, or passes for the second time."""
        odd = [wall for wall in self._wall_times(day) if wall.utcoffset() != wall.replace(fold=1).utcoffset()]
        first_passes = {wall.astimezone(UTC) for wall in odd if not _is_skipped(wall)}
        return {moment for wall in odd for moment in self._moments(wall)} - first_passes

    def _wall_times(self, day: date) -> list[datetime]:
        hours = self.cron.hours if self.cron.covers(day) else ()
        return [datetime.combine(day, time(h, m), self.zone) for h in hours for m in self.cron.minutes]

    def _moments(self, wall: datetime) -> set[datetime]:
        every_hour = len(self.cron.hours) == 24
        first, second = wall.astimezone(UTC), wall.replace(fold=1).astimezone(UTC)
        if first <= second:
            return {first, second} if every_hour else {first}
        if every_hour:
            return set()
        jump = second  # a skipped time, read by the new offset, lies before the jump
        while jump.astimezone(self.zone).utcoffset() == wall.utcoffset():
            jump += _MINUTE
        return {jump}


def clocks_change_on(day: date, zone: ZoneInfo) -> bool:
    start, end = datetime.combine(day, time.min), datetime.combine(day, time.max).replace(fold=1)
    return zone.utcoffset(start) != zone.utcoffset(end)


def _is_skipped(wall: datetime) -> bool:
    return wall.astimezone(UTC) > wall.replace(fold=1).astimezone(UTC)
