import signal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from factbus.toolchain import require_deploy_tools


def command(
    n8n: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Use this n8n in place of the stand-ins. Needs N8N_API_KEY."),
    ] = None,
) -> None:
    """Deploy to a local emulator and run a narrated tour. Exits 0 only if all went as told."""
    require_deploy_tools()
    from factbus.aws.manifest import find_manifest
    from factbus.aws.stack import Stack
    from factbus.demo.real_n8n import real_n8n
    from factbus.demo.stand_ins import stand_ins
    from factbus.demo.story import API_KEY_SECRET, Story, write_config
    from factbus.local import local_stack
    from factbus.n8n.access import operator_key

    api_key = operator_key() if n8n else ""
    consumers = real_n8n(n8n, api_key) if n8n else stand_ins()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    typer.echo("Deploying with the CDK CLI to an emulator on loopback. The first run downloads its tools.")
    with TemporaryDirectory(prefix="factbus-demo-") as scratch, consumers as workflows:
        config = write_config(Path(scratch, "config"), workflows, with_api=bool(n8n))
        with local_stack(config, Path(scratch, "state")) as local:
            stack = Stack(local.clients, find_manifest(local.clients, local.names.stage))
            if n8n:
                stack.secrets.put(API_KEY_SECRET, api_key, overwrite=True)
            Story(stack, workflows, typer.echo).tell()
    typer.echo("\nAll went as told. Next: `factbus init DIR`, then `factbus dev` in it.")
