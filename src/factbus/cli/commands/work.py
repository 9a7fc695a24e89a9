"""`factbus work`: runs this machine's pull consumers, in the foreground."""

import logging
import os
import signal
import sys
from typing import Annotated

import typer

from factbus.cli.options import ConfigFolder, Stage
from factbus.cli.output import plain

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SHOWN_EXTRAS = ("consumer", "delivery", "detail", "reason", "frames")


def command(
    consumers: Annotated[
        list[str] | None, typer.Argument(metavar="[CONSUMER]...", help="Default: all that can run here.")
    ] = None,
    lease: Annotated[
        int, typer.Option(min=3, max=600, help="Seconds until a killed worker's work goes to another.")
    ] = 30,
    systemd: Annotated[
        bool, typer.Option("--systemd", help="Print a systemd unit that runs this command, and exit.")
    ] = False,
    config: ConfigFolder = None,
    stage: Stage = None,
) -> None:
    """Run this machine's agents, conductors, actions and `via: worker` calls.

    SIGTERM or Ctrl-C lets the work in hand finish. A second one stops at once.
    """
    from factbus.aws.stack import Stack
    from factbus.config import find_folder, load_config
    from factbus.worker.duties import find_duties, watches_n8n
    from factbus.worker.machine import Worker
    from factbus.worker.systemd import unit_text

    _log_to_terminal()
    folder = find_folder(config).resolve()
    local = load_config(folder)
    stack = Stack.connect(stage)
    # What a handler or a command publishes must reach this same stack.
    os.environ.update(FACTBUS_STAGE=stack.names.stage, FACTBUS_BUS=stack.names.bus)
    duties = find_duties(stack, folder, local, consumers or ())
    if systemd:
        options = ["--config", str(folder), "--stage", stack.names.stage, "--lease", str(lease)]
        words = [sys.executable, "-P", "-m", "factbus", "work", *(consumers or ()), *options]
        longest = max((duty.current()[0].timeout_seconds for duty in duties), default=0)
        typer.echo(unit_text(words, os.environ, longest), nl=False)
        return
    worker = Worker(stack, duties, lease)

    def stop(*_: object) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        worker.stop()

    for each in _STOP_SIGNALS:
        signal.signal(each, stop)
    worker.run(watch_n8n=watches_n8n(local, consumers or ()))


class _Line(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802 - logging's name
        extras = [str(value) for name in _SHOWN_EXTRAS if (value := getattr(record, name, None))]
        return plain("  ".join([self.formatTime(record), record.levelname, record.message, *extras]))


def _log_to_terminal() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Line())
    log = logging.getLogger("factbus")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # an agent may set up the root logger for itself
