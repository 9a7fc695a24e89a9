"""`factbus send`: a message for one agent."""

from typing import Annotated

import typer
from botocore.exceptions import ClientError

from factbus.aws.clients import error_code
from factbus.aws.live_config import ConfigDeniedError
from factbus.aws.stack import Stack
from factbus.cli.commands.emit import payload_of, payload_text, report, row_of
from factbus.cli.options import AsJson, Stage
from factbus.domain.messages import check_members
from factbus.producing.publisher import Publisher


def command(
    to: Annotated[str, typer.Argument(metavar="AGENT", help="The agent that gets it.")],
    *,
    source: Annotated[str, typer.Option("--from", "--source", help="An agent of the same registry.")],
    payload: Annotated[
        str | None, typer.Option(help="A JSON object, @FILE, or - for standard input. Default: {}.")
    ] = None,
    id: Annotated[str | None, typer.Option(help="Makes a repeat harmless. Default: a new UUID.")] = None,
    conversation_id: Annotated[str | None, typer.Option(help="These are handled in order.")] = None,
    correlation_id: Annotated[
        str | None, typer.Option(help="A UUID v4. Default: FACTBUS_CORRELATION_ID, or a new one.")
    ] = None,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Send a message to one agent by name, and print its id."""
    values = payload_of(payload_text(payload))
    _refuse_outsiders(stage, source, to)
    sent = Publisher(source, stage).send(
        to, values, id=id, conversation_id=conversation_id, correlation_id=correlation_id
    )
    report([row_of(sent.event.detail(), sent.bus_event_id)], as_json, is_file=False)


def _refuse_outsiders(stage: str | None, source: str, to: str) -> None:
    """An agent may not read the config. Ingest makes the same check."""
    try:
        config = Stack.connect(stage).live_config.get().config
    except ConfigDeniedError:
        return
    except ClientError as error:
        if "AccessDenied" in error_code(error):
            return
        raise
    check_members(config, source, to)
