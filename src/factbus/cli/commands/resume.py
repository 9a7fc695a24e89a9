from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import Stage
from factbus.operations.consumers import resume


def command(consumer: Annotated[str, typer.Argument(help="Its name.")], stage: Stage = None) -> None:
    """Release a paused consumer, or close its circuit, and send it what has been waiting."""
    resume(Stack.connect(stage), consumer)
    print(f"{consumer} is resumed.")
