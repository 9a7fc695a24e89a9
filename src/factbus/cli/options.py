"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Stage = Annotated[
    str | None, typer.Option("--stage", help="The stack to use. Default: FACTBUS_STAGE, or else dev.")
]
ConfigFolder = Annotated[
    Path | None,
    typer.Option(
        "--config", help="The config folder. Default: FACTBUS_CONFIG, ./config or ~/.claude/events."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
