"""`factbus schedules`"""

from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

import typer

from factbus.cli.options import AsJson, ConfigFolder
from factbus.cli.output import console, print_json, print_table
from factbus.config import load_config
from factbus.domain.config.schedule import Schedule


def command(
    count: Annotated[int, typer.Option("--next", min=1, max=100, help="How many firings to show.")] = 3,
    config: ConfigFolder = None,
    as_json: AsJson = False,
) -> None:
    """List, offline, the schedules and when each cron fires next."""
    schedules = load_config(config).settings.schedules
    rows = [_row(name, schedule, count) for name, schedule in schedules.items()]
    if as_json:
        print_json(rows)
    elif rows:
        cells = [(r["name"], r["event"], r["when"], r["timezone"], ", ".join(r["next"])) for r in rows]
        print_table(("schedule", "event", "when", "time zone", "next"), cells)
    else:
        console.print("No schedules: add them under `schedules:` in settings.yaml.")


def _row(name: str, schedule: Schedule, count: int) -> dict[str, Any]:
    row = {"name": name, "event": schedule.event, "timezone": schedule.timezone}
    if schedule.rate is not None:  # AWS counts a rate from its deploy, which is not known here
        return {**row, "when": f"every {schedule.rate // 60} min", "next": []}
    timetable = schedule.timetable
    moments = islice(timetable.since(datetime.now(UTC)), count)
    upcoming = [each.astimezone(timetable.zone).isoformat(timespec="minutes") for each in moments]
    return {**row, "when": schedule.cron, "next": upcoming}
