"""`factbus init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from factbus.cli.output import plain
from factbus.config.starter import write_project


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the project.")] = Path(),
) -> None:
    """Write a project: config, cdk.json and sample events. It never overwrites a file."""
    written, kept = write_project(folder)
    print(f"Wrote {len(written)} files in {plain(folder.absolute())}.")
    if kept:
        print(f"Left alone {len(kept)} that were already there, such as {plain(kept[0])}.")
    print("\nNext:")
    if folder != Path():
        print(f"  cd {plain(shlex.quote(str(folder)))}")
    print("  factbus check\n  factbus explain events/agent.fail.json\n  factbus dev")
