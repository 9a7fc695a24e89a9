import threading
import time
from pathlib import Path
from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import Stage
from factbus.cli.output import plain
from factbus.domain.event import timestamp_of
from factbus.errors import FactbusError
from factbus.health.pulse import SILENT_SECONDS
from factbus.health.watchdog import EVERY_SECONDS, Alarm, Watchdog

Folder = Annotated[
    Path | None,
    typer.Option(help="Where the alert file goes. Default: FACTBUS_MONITORING, or ~/.claude/monitoring."),
]


def command(
    folder: Folder = None,
    silent_after: Annotated[
        float, typer.Option(min=1, help="Seconds without a heartbeat that raise the alert.")
    ] = SILENT_SECONDS,
    every: Annotated[float, typer.Option(min=0.1, help="Seconds between checks.")] = EVERY_SECONDS,
    once: Annotated[
        bool, typer.Option("--once", help="Check once, and exit 1 on an alert. For cron.")
    ] = False,
    stage: Stage = None,
) -> None:
    """Keep an alert file for as long as the heartbeat is missing or AWS cannot be reached."""
    watchdog = Watchdog(lambda: Stack.connect(stage), stage, folder, silent_after=silent_after)
    watchdog.prepare()
    if once:
        if alarm := watchdog.check():
            raise FactbusError(f"{plain(alarm.message)}; wrote {watchdog.path}")
        print("No alert: the heartbeat is not overdue.")
        return
    print(f"Watching. An alert goes to {watchdog.path}. Ctrl-C stops.", flush=True)
    watchdog.on_change = announce
    watchdog.run(threading.Event(), every)


def announce(alarm: Alarm | None) -> None:
    news = f"ALERT {plain(alarm.message)}" if alarm else "The alert is over."
    print(timestamp_of(time.time()), news, flush=True)
