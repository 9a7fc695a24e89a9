from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import Stage
from factbus.operations.consumers import pause


def command(consumer: Annotated[str, typer.Argument(help="Its name.")], stage: Stage = None) -> None:
    """Hold a consumer's deliveries. They spend no attempts, and wait for up to its max_wait."""
    pause(Stack.connect(stage), consumer)
    print(f"{consumer} is paused. `factbus resume {consumer}` releases it.")
