"""`factbus schema`"""

from typing import Annotated

import typer

from factbus.cli.output import print_json
from factbus.config.editor_schemas import NAMES, editor_schema


def command(name: Annotated[str, typer.Argument(help=f"One of: {', '.join(NAMES)}.")]) -> None:
    """Print the JSON Schema of a config file, for an editor, or of the event's envelope."""
    print_json(editor_schema(name))
