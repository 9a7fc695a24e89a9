"""`factbus spool`: events that were emitted without waiting, and are not yet on the bus."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from factbus.cli.options import AsJson, Stage
from factbus.cli.output import plain, print_json
from factbus.errors import FactbusError
from factbus.producing.backlog import all_spools, backlog_of, find_spool, move_waiting, retry_set_aside
from factbus.producing.destination import Destination
from factbus.producing.spool import Spool

command = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="SPOOL", help="As `factbus spool` lists it.")]


@command.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the events that wait on this machine, and why."""
    if context.invoked_subcommand:
        return
    backlogs = [backlog_of(spool) for spool in all_spools()]
    if as_json:
        print_json([asdict(backlog) for backlog in backlogs])
        return
    lines = []
    for backlog in backlogs:
        if backlog.waiting or backlog.set_aside:
            sender = f"sender {backlog.sender_pid}" if backlog.sender_pid else "no sender running"
            lines.append(f"{backlog.spool}: {backlog.waiting} waiting, {sender}")
            lines += [f"  {name}={value}" for name, value in backlog.destination.items()]
            lines += [f"  last error: {backlog.last_error}"] if backlog.last_error else []
            lines += [f"  set aside: {entry.file}: {entry.reason}" for entry in backlog.set_aside]
    print("\n".join(map(plain, lines)) or "Nothing is waiting.")


@command.command()
def flush(timeout: Annotated[float, typer.Option(min=0, help="Seconds to wait.")] = 60) -> None:
    """Send everything that waits. Fails if any of it is left, or was set aside."""
    spools, deadline = all_spools(), time.monotonic() + timeout
    while sendable := [spool for spool in spools if spool.destination.has_credentials and spool.entries()]:
        for spool in sendable:
            spool.wake_sender()
        if time.monotonic() >= deadline:
            break
        time.sleep(0.1)
    if problems := [problem for spool in spools if (problem := _left_in(spool))]:
        raise FactbusError(plain("; ".join(problems)))
    print("Nothing is waiting.")


@command.command()
def retry(name: Name) -> None:
    """Put a spool's set-aside entries back in line, once they are mended."""
    spool = find_spool(name)
    print(f"{retry_set_aside(spool)} put back.")
    if spool.destination.has_credentials:
        spool.wake_sender()


@command.command()
def move(name: Name, stage: Stage = None) -> None:
    """Send a spool's events to where this shell points instead, as after a key has expired."""
    print(f"{move_waiting(find_spool(name), Spool(Destination.current(stage)))} moved.")


def _left_in(spool: Spool) -> str | None:
    backlog = backlog_of(spool)
    if backlog.waiting and not spool.destination.has_credentials:
        return (
            f"{backlog.waiting} in {backlog.spool} were spooled under another access key: "
            f"load that key, or run `factbus spool move {backlog.spool}`"
        )
    if backlog.waiting:
        return f"{backlog.waiting} still wait in {backlog.spool}: {backlog.last_error or 'wait longer'}"
    if backlog.set_aside:
        return f"{len(backlog.set_aside)} are set aside in {backlog.spool}: `factbus spool` says why"
    return None
