import re
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Since, Stage, Until
from factbus.cli.output import console, plain, print_json, print_table
from factbus.domain.event import WORD
from factbus.domain.moments import span_of
from factbus.errors import FactbusError
from factbus.operations.events import describe_fact, follow

_DEFAULT_LIMIT = 50


def command(
    types: Annotated[
        list[str] | None, typer.Option("--type", help="A type or a glob, such as 'agent.*'. May be repeated.")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help=f"Only the latest so many. Default: {_DEFAULT_LIMIT} in a table."),
    ] = None,
    following: Annotated[bool, typer.Option("--follow", "-f", help="Print new facts as they come.")] = False,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Export the routing log as JSON Lines.")] = False,
    payload: Annotated[bool, typer.Option("--payload", help="Add each payload to the JSON.")] = False,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """List or follow recorded facts with their routing decisions, the oldest first."""
    if following and (until or limit):
        raise FactbusError("--follow has no end, so it takes neither --until nor --limit")
    if bare := next((each for each in types or () if re.fullmatch(WORD, each)), None):
        raise FactbusError(f"--type takes category.type or a glob: for a category, write '{bare}.*'")
    stack = Stack.connect(stage)
    start, end = span_of(since, until, stack.now())
    limit = limit or (None if as_json or jsonl else _DEFAULT_LIMIT)
    if following:
        facts = follow(stack, stack.now() if start is None else start, types or ())
    elif limit:
        latest = stack.facts.between(start, end, types=types or (), newest_first=True, page=min(limit, 100))
        facts = reversed(list(islice(latest, limit)))
    else:
        facts = stack.facts.between(start, end, types=types or ())
    records = (describe_fact(stack, fact, with_payload=payload) for fact in facts)
    if jsonl or following:
        _stream(records, jsonl or as_json)
    elif as_json:
        print_json(list(records))
    elif rows := list(map(_row, records)):
        print_table(("Recorded", "Event", "ID", "Source", "Consumers"), rows)
    else:
        console.print("No facts match.")


def _stream(records: Iterable[dict[str, Any]], as_json: bool) -> None:
    for record in records:
        if as_json:
            print_json(record, indent=-1)
        else:
            print("  ".join(map(plain, _row(record))))
        sys.stdout.flush()


def _row(record: dict[str, Any]) -> tuple[str, ...]:
    consumers = ", ".join(record["consumers"]) or "(none)"
    return record["recorded_at"], record["event"], record["event_id"], record["source"], consumers
