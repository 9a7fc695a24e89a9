"""`factbus report`"""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Stage
from factbus.cli.output import console, print_json
from factbus.delivery.reports import report
from factbus.domain import jsontext
from factbus.domain.delivery import DeliveryKey
from factbus.errors import FactbusError


class Ending(StrEnum):
    completed = "completed"
    failed = "failed"


def command(
    key: Annotated[str, typer.Argument(help="The call's webhook-id header.")],
    ending: Ending,
    result: Annotated[str | None, typer.Option(help="JSON for the outcome event, or - for stdin.")] = None,
    reason: Annotated[str, typer.Option(help="Why it failed.")] = "",
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Say how an acknowledged delivery ended, for a consumer that has `reports_back: true`."""
    try:
        value = None if result is None else jsontext.loads(sys.stdin.read() if result == "-" else result)
    except jsontext.JsonError as error:
        raise FactbusError(f"--result is {error}") from None
    parsed = DeliveryKey.parse(key)
    after = report(
        Stack.connect(stage), parsed, completed=ending is Ending.completed, result=value, reason=reason
    )
    if after.state == "unconfirmed":
        raise FactbusError(
            f"{key} had already ended as unconfirmed: give {after.consumer} `reports_back: true`, "
            "so that its deliveries wait for a report"
        )
    if as_json:
        print_json({"delivery": key, "state": after.state, "attempts": after.attempts})
    else:
        console.print(f"{key} is {after.state}.")
