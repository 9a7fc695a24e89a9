"""`factbus parity`"""

from pathlib import Path
from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Stage
from factbus.cli.output import print_json, print_table
from factbus.domain import jsontext
from factbus.domain.config.fields import seconds_of
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.moments import moment_of
from factbus.domain.parity import Parity, compare
from factbus.errors import FactbusError
from factbus.n8n.access import operator_api, operator_key
from factbus.n8n.parity import direct_executions, direct_log, fields_of, shadow_arrivals
from factbus.operations.consumers import live_with

_SHOWN = 100


def _duration(text: str) -> float:
    try:
        return float(str(seconds_of(str(text))))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def command(
    consumer: Annotated[str, typer.Argument(help="An n8n consumer that has been in `mode: shadow`.")],
    match: Annotated[
        list[str], typer.Option(help="A payload field, or PAYLOAD_FIELD=DIRECT_FIELD. Repeatable.")
    ],
    log: Annotated[Path | None, typer.Option(help="A JSON Lines log, in place of n8n's executions.")] = None,
    time_field: Annotated[str, typer.Option(help="Where each line of the log has its time.")] = "timestamp",
    tolerance: Annotated[
        float, typer.Option(parser=_duration, metavar="DURATION", help="How far apart a pair may be.")
    ] = 60,
    since: Annotated[str, typer.Option(help="A time, or a duration before now.")] = "7d",
    until: Annotated[str | None, typer.Option(help="Default: now.")] = None,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Compare what a workflow's shadow got with what its direct trigger did. Exits 0 only at 100%."""
    fields, stack = fields_of(match), Stack.connect(stage)
    entry = live_with(stack, consumer).config.consumers[consumer]
    if not isinstance(entry, N8nConsumer):
        raise FactbusError(f"{consumer} is not an n8n consumer, so it has no shadow")
    now = stack.now()
    span = (moment_of(since, now) or 0, moment_of(until, now) or now)
    wide = (max(0, span[0] - tolerance), span[1] + tolerance)
    if log:
        direct = direct_log(log, time_field, fields)
    else:
        api = operator_api(entry.instance_url, operator_key(entry.api_key_secret, lambda: stack))
        direct = direct_executions(api, entry, fields, wide)
    found = compare([*direct, *shadow_arrivals(stack, consumer, fields, wide)], list(fields), tolerance, span)
    if as_json:
        print_json(found)
    elif found.parity is not None:
        _print(found)
    if found.parity is None:
        hint = "" if entry.mode == "shadow" else f"; give {consumer} `mode: shadow` and apply"
        raise FactbusError(f"no data: neither the shadow nor the workflow got anything in that time{hint}")
    if found.differences:
        raise FactbusError(f"parity is below 100%: {len(found.differences)} did not match")


def _print(found: Parity) -> None:
    if shown := found.differences[:_SHOWN]:
        rows = ((d.only_in, d.at, d.where, jsontext.dumps(d.values).decode(), d.why) for d in shown)
        print_table(("Only in", "At", "Where", "Values", "Why"), rows)
    if more := len(found.differences[_SHOWN:]):
        print(f"... and {more} more, which --json lists.")
    total = found.matched + len(found.differences)
    percent = found.matched * 10_000 // total / 100  # rounded down, so that only 100% reads as 100%
    print(f"{found.matched} of {total} match ({percent:g}%), from {found.first_at} to {found.last_at}.")
