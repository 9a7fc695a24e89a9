"""`factbus dashboard`: the health of a stack in a browser, and its watchdog."""

import signal
import time
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer
from botocore.exceptions import ConnectionError as UnreachableError

from factbus.aws.stack import Stack
from factbus.cli.commands.watch import Folder, announce
from factbus.cli.options import Stage
from factbus.health.watchdog import EVERY_SECONDS, Watchdog


def command(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 is any. Default: 4570, or any if that is in use.")
    ] = None,
    open_browser: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    folder: Folder = None,
    stage: Stage = None,
) -> None:
    """Serve the dashboard on this machine, and keep an alert file while the heartbeat is missing."""
    from factbus.dashboard.server import serving

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    watchdog = Watchdog(lambda: Stack.connect(stage), stage, folder, on_change=announce)
    watchdog.prepare()
    with suppress(KeyboardInterrupt), serving(_connect(stage, watchdog), port) as url, watchdog.running():
        typer.echo(f"Dashboard: {url}\nAn alert goes to {watchdog.path}. Ctrl-C stops.")
        if open_browser:
            webbrowser.open(url)
        while True:
            time.sleep(3600)


def _connect(stage: str | None, watchdog: Watchdog) -> Stack:
    """Waits out an outage, which is what the watchdog is for. Any other failure is the user's to mend."""
    while True:
        try:
            return Stack.connect(stage)
        except UnreachableError:
            watchdog.check()
            time.sleep(EVERY_SECONDS)
