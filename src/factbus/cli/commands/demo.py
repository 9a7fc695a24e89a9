import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import typer


def command() -> None:
    """Deploy to a local emulator and run a narrated tour. Exits 0 only if all went as told."""
    from factbus.aws.manifest import find_manifest
    from factbus.aws.stack import Stack
    from factbus.demo.stand_ins import stand_ins
    from factbus.demo.story import Story, write_config
    from factbus.local import local_stack

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    typer.echo("Deploying with the CDK CLI to an emulator on loopback. The first run downloads its tools.")
    with TemporaryDirectory(prefix="factbus-demo-") as scratch, stand_ins() as workflows:
        config = write_config(Path(scratch, "config"), workflows)
        with local_stack(config, Path(scratch, "state")) as local:
            stack = Stack(local.clients, find_manifest(local.clients, local.names.stage))
            Story(stack, workflows, typer.echo).tell()
    typer.echo("\nAll went as told. Next: `factbus init DIR`, then `factbus dev` in it.")
