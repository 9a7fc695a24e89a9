"""`factbus dev`: the whole stack on this machine, in the foreground."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from factbus.cli.options import ConfigFolder
from factbus.domain.names import DEFAULT_STAGE
from factbus.errors import FactbusError
from factbus.toolchain import require_deploy_tools

DEFAULT_PORT = 4566


def command(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The emulator's port; 0 is any. Default: 4566.")
    ] = None,
    state: Annotated[Path, typer.Option(help="Holds the data, the logs and the env file.")] = Path(
        ".factbus"
    ),
    endpoint: Annotated[
        str | None, typer.Option(help="Deploy to an emulator that is already running, such as LocalStack.")
    ] = None,
    config: ConfigFolder = None,
    stage: Annotated[str, typer.Option(help="The stack to deploy.")] = DEFAULT_STAGE,
) -> None:
    """Run a local stack and its dashboard, and apply the config whenever it is saved. Ctrl-C stops it."""
    require_deploy_tools()
    from factbus.aws.manifest import find_manifest
    from factbus.aws.stack import Stack
    from factbus.config import find_folder
    from factbus.dashboard.server import serving
    from factbus.local import endpoint_stack, local_stack
    from factbus.local.reloading import keep_up_to_date

    if endpoint and port is not None:
        raise FactbusError("--port is for the embedded emulator: put the port in the --endpoint URL")
    folder = find_folder(config)
    starting = (
        endpoint_stack(folder, state, endpoint, stage=stage)
        if endpoint
        else local_stack(folder, state, DEFAULT_PORT if port is None else port, stage=stage)
    )
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    typer.echo(f"Deploying {folder} to {endpoint or 'a local emulator'}. The first run downloads its tools.")
    with suppress(KeyboardInterrupt), starting as stack:
        deployed = Stack(stack.clients, find_manifest(stack.clients, stage))
        with serving(deployed) as url:
            typer.echo(f"Dashboard: {url}")
            keep_up_to_date(stack, typer.echo)
