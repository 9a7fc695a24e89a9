"""A timetable as EventBridge Scheduler's six-field expressions."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache
from itertools import groupby
from zoneinfo import ZoneInfo

from factbus.domain.cron import WEEKDAYS, Cron
from factbus.domain.timetable import Timetable, clocks_change_on

# A whole cycle of the calendar, and a fixed one, so that a template does not depend on today's date.
_FIRST_DAY, _LAST_DAY = date(2027, 1, 1), date(2055, 1, 1)


def expressions(cron: Cron) -> list[str]:
    """AWS takes only one of the day fields, so a cron that has both becomes two expressions."""
    if len(cron.days) == 31 or len(cron.weekdays) == 7:
        days = [("*", "?")]
    else:
        # By name, as AWS numbers the week from Sunday as 1.
        weekdays = ",".join(WEEKDAYS[each][:3].upper() for each in sorted(cron.weekdays))
        days = [(_field(cron.days, 31), "?")] * bool(cron.days) + [("?", weekdays)] * bool(weekdays)
    minutes, hours, months = _field(cron.minutes, 60), _field(cron.hours, 24), _field(cron.months, 12)
    return [f"cron({minutes} {hours} {day} {months} {weekday} *)" for day, weekday in days]


def clock_change_expression(timetable: Timetable) -> str | None:
    """In UTC, and wider than needed: it covers the skipped and the repeated times, which AWS drops."""
    owed = [at for day in _clock_changes(timetable.zone) for at in timetable.owed_to_a_clock_change(day)]
    if not owed:
        return None
    minutes, hours, days, months = (
        frozenset(getattr(moment, part) for moment in owed) for part in ("minute", "hour", "day", "month")
    )
    return expressions(Cron(minutes, hours, days, months, weekdays=frozenset()))[0]


@cache
def _clock_changes(zone: ZoneInfo) -> list[date]:
    days = (_FIRST_DAY + timedelta(days=each) for each in range((_LAST_DAY - _FIRST_DAY).days))
    return [day for day in days if clocks_change_on(day, zone)]


def _field(values: Iterable[int], size: int) -> str:
    """Runs become ranges, which keeps any expression within AWS's 256 characters."""
    ordered = sorted(values)
    if len(ordered) == size:
        return "*"
    runs = [[value for _, value in run] for _, run in groupby(enumerate(ordered), lambda at: at[1] - at[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
