from typing import Annotated

import typer
from rich.text import Text

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, ConfigFolder, Stage
from factbus.cli.output import print_json, print_table
from factbus.config import find_folder, load_config
from factbus.errors import FactbusError
from factbus.operations.doctor import Exam, examine

_STYLES = {"ok": "green", "warning": "yellow", "error": "red"}


def command(
    config: ConfigFolder = None,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds to wait for the canary.")] = 30,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Send a canary through the real path, and look for drift. Exits 1 on an error, and 0 on warnings."""
    stack = Stack.connect(stage)
    try:
        folder = find_folder(config)
    except FactbusError:
        if config:
            raise
        folder = None
    exam = Exam(stack, stack.live_config.get(), load_config(folder) if folder else None, timeout)
    found = [(check, each) for check, diagnoses in examine(exam).items() for each in diagnoses]
    errors = sum(each.level == "error" for _, each in found)
    if as_json:
        print_json(
            {"ok": not errors, "checks": [{"check": check, **each._asdict()} for check, each in found]}
        )
    else:
        rows = ((Text(each.level, style=_STYLES[each.level]), check, each.message) for check, each in found)
        print_table(("", "Check", "Finding"), rows)
    if errors:
        raise FactbusError(f"{errors} of the findings are errors")
