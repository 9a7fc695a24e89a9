"""Cron as people write it, against evaluators that share no code with factbus."""

import re
from datetime import UTC, date, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from dateutil import rrule
from hypothesis import given, settings
from hypothesis import strategies as st

from factbus.domain.aws_cron import expressions
from factbus.domain.config.schedule import Schedule
from factbus.domain.cron import Cron, CronError
from factbus.schedules.triggers import aws_triggers
from tests.support.small_configs import SEEDED

MINUTE = timedelta(minutes=1)
DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"]
MONTHS = [None, "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
CHANGES = [
    ("America/New_York", "2027-03-14T07:00Z"),
    ("America/New_York", "2031-11-02T06:00Z"),
    ("Europe/Berlin", "2028-03-26T01:00Z"),
    ("Europe/Berlin", "2027-10-31T01:00Z"),
    ("Australia/Lord_Howe", "2027-10-02T15:30Z"),  # by half an hour
    ("Australia/Lord_Howe", "2027-04-03T15:00Z"),
    ("America/Santiago", "2027-09-05T04:00Z"),  # at midnight
    ("America/Santiago", "2027-04-04T03:00Z"),
    ("America/Nuuk", "2027-03-28T01:00Z"),  # from 23:00 into the next day
]


@st.composite
def fields(draw, low, high, names=None, star_steps=True):
    """A field's text, and the values that it was built from. None stands for a plain *."""
    if draw(st.integers(0, 2)) == 0:
        return "*", None

    def spelt(value):
        return draw(st.sampled_from([str(value), *([names[value], names[value].upper()] if names else [])]))

    texts, values = [], set()
    for _ in range(draw(st.integers(1, 3))):
        first, last = sorted(draw(st.tuples(st.integers(low, high), st.integers(low, high))))
        step = draw(st.integers(2, 7))
        forms = [
            (spelt(first), [first]),
            (f"{spelt(first)}-{last}", range(first, last + 1)),
            (f"{first}-{last}/{step}", range(first, last + 1, step)),
            *([(f"*/{step}", range(low, high + 1, step))] if star_steps else []),
        ]
        text, meant = draw(st.sampled_from(forms))
        texts.append(text)
        values.update(meant)
    return ",".join(texts), values


def by_dateutil(minutes, hours, days, months, weekdays, start, end):
    """Times on the clock. Both day fields together mean either."""
    shared = {"byminute": minutes or range(60), "byhour": hours or range(24), "bymonth": months}
    choices = [{"bymonthday": days}] if days else []
    choices += [{"byweekday": {(each - 1) % 7 for each in weekdays}}] if weekdays else []
    rules = [rrule.rrule(rrule.DAILY, start, until=end, **shared, **each) for each in choices or [{}]]
    return sorted({moment for rule in rules for moment in rule})


def aws_fires(expression, wall):
    """Scheduler's six fields, as its guide gives them: one day field is ?, and Sunday is 1."""
    minute, hour, day, month, weekday, year = re.fullmatch(r"cron\((.*)\)", expression)[1].split(" ")
    assert (day == "?") != (weekday == "?") and year == "*" and len(expression) <= 256
    for number, name in enumerate(DAYS[:7], start=1):
        weekday = weekday.replace(name.upper(), str(number))
    values = (wall.minute, wall.hour, wall.day, wall.month, int(f"{wall:%w}") + 1)

    def holds(text, value):
        ranges = (term.split("-") for term in text.split(","))
        return text in "*?" or any(int(ends[0]) <= value <= int(ends[-1]) for ends in ranges)

    return all(map(holds, (minute, hour, day, month, weekday), values))


def firings(schedule, start, end):
    return list(takewhile(lambda moment: moment <= end, schedule.moments_since(start)))


@SEEDED
@given(
    st.tuples(
        st.integers(0, 59).map(lambda minute: (str(minute), {minute})),
        fields(0, 23),
        fields(1, 28, star_steps=False),
        fields(1, 12, MONTHS),
        fields(0, 7, DAYS, star_steps=False),
    ),
    st.dates(date(2027, 1, 1), date(2040, 1, 1)),
)
def test_factbus_and_its_aws_expressions_fire_when_dateutil_does(parts, day):
    texts, values = zip(*parts, strict=True)
    start = datetime(day.year, day.month, day.day, tzinfo=UTC)
    end = start + timedelta(days=33)
    expected = by_dateutil(*values, start, end)

    assert firings(Schedule(cron=" ".join(texts)), start, end) == expected
    translated = expressions(Cron.parse(" ".join(texts)))
    hourly = (start + timedelta(hours=hours, minutes=int(texts[0])) for hours in range(33 * 24 + 1))
    assert [at for at in hourly if at <= end and any(aws_fires(e, at) for e in translated)] == expected


def by_watching_the_clock(minutes, hours, zone, start, end):
    """As a cron daemon does: it looks at the clock each minute, and remembers how far that has come."""
    every_hour = hours is None or len(hours) == 24
    moment, reached = start, (start - MINUTE).astimezone(zone).replace(tzinfo=None)
    while moment <= end:
        wall = moment.astimezone(zone).replace(tzinfo=None)
        passed = [wall] if every_hour else [wall - n * MINUTE for n in range((wall - reached) // MINUTE)]
        if any(t.minute in (minutes or range(60)) and t.hour in (hours or range(24)) for t in passed):
            yield moment
        moment, reached = moment + MINUTE, max(reached, wall)


@pytest.mark.parametrize(("zone_name", "change"), CHANGES)
@settings(SEEDED, max_examples=8)
@given(fields(0, 59), st.one_of(fields(0, 23), st.just(("23,0-3", {23, 0, 1, 2, 3}))))
def test_no_firing_is_lost_or_doubled_when_the_clocks_change(zone_name, change, minutes, hours):
    zone, change = ZoneInfo(zone_name), datetime.fromisoformat(change)
    assert change.astimezone(zone).utcoffset() != (change - MINUTE).astimezone(zone).utcoffset()
    start, end = change - timedelta(hours=2), change + timedelta(hours=2)
    schedule = Schedule(cron=f"{minutes[0]} {hours[0]} * * *", timezone=zone_name)
    expected = list(by_watching_the_clock(minutes[1], hours[1], zone, start, end))

    assert firings(schedule, start, end) == expected
    on_aws = set()
    for trigger in aws_triggers({"job": schedule}):
        for moment in (start + n * MINUTE for n in range(241)):
            wall = moment.astimezone(ZoneInfo(trigger.timezone))
            # Scheduler passes over a skipped time, and fires a repeated one only the first time.
            if not wall.fold and aws_fires(trigger.expression, wall):
                on_aws.update(event.occurred_at for event in trigger.firing.events(moment.timestamp()))
    assert sorted(on_aws) == expected


def test_a_nightly_job_at_a_skipped_time_runs_at_the_jump():
    schedule = Schedule(cron="30 2 * * *", timezone="America/New_York")
    moments = islice(schedule.moments_since(datetime(2027, 3, 13, tzinfo=UTC)), 3)
    assert [f"{each:%d %H:%M}" for each in moments] == ["13 07:30", "14 07:00", "15 06:30"]


@pytest.mark.parametrize(
    ("written", "translated"),
    [
        ("@daily", ["0 0 * * ?"]),
        ("@Weekly", ["0 0 ? * SUN"]),
        ("@yearly", ["0 0 1 1 ?"]),
        ("0 9 * * 1-5", ["0 9 ? * MON,TUE,WED,THU,FRI"]),
        ("0 9 * * 7", ["0 9 ? * SUN"]),
        ("0 9 ? * Sat-Sunday", ["0 9 ? * SUN,SAT"]),
        ("0 9 * * mon-sun", ["0 9 * * ?"]),
        (" 05\t22-2  * nov-feb * ", ["5 0-2,22-23 * 1-2,11-12 ?"]),
        ("5/20 * */10 * *", ["5,25,45 * 1,11,21,31 * ?"]),
        ("0 0 1,15 * fri", ["0 0 1,15 * ?", "0 0 ? * FRI"]),
        ("0 0 1-31 * fri", ["0 0 * * ?"]),
        ("0 0 29 2 *", ["0 0 29 2 ?"]),
    ],
)
def test_cron_becomes_aws_cron(written, translated):
    assert expressions(Cron.parse(written)) == [f"cron({each} *)" for each in translated]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("0 12 * * ? *", "takes five"),
        ("", "takes five"),
        ("60 * * * *", "the minute has '60': it takes 0 to 59"),
        ("0 0 0 * *", "it takes 1 to 31"),
        ("0 0 * * 8", "it takes 0 to 7"),
        ("0 0 L * *", "the day of the month has 'l'"),
        ("0 0 * * 1#2", "the day of the week has '1#2'"),
        ("1,,2 * * * *", "the minute has ''"),
        ("*/90 * * * *", "use `rate`"),
        ("*/0 * * * *", "step must be 1 to 60"),
        ("0 0 30 feb *", "would never fire"),
        ("0 0 */2 * mon", "crons disagree"),
        ("@reboot", "is not one of @yearly"),
    ],
)
def test_what_cannot_be_meant_names_its_cause(written, cause):
    with pytest.raises(CronError, match=re.escape(cause)):
        Cron.parse(written)
