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
_WHEN = "such as 2h (ago), 2027-01-02 or 2027-01-02T12:00Z. UTC unless it has an offset."
Since = Annotated[str | None, typer.Option("--since", help=f"From this time, {_WHEN}")]
Until = Annotated[str | None, typer.Option("--until", help="Up to this time, written like --since.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Rate = Annotated[float, typer.Option("--rate", min=0, help="At most this many a second; 0 for no limit.")]
