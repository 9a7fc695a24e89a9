from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.bulk import confirm, with_progress
from factbus.cli.options import AsJson, DryRun, Rate, Since, Stage, Until, Yes
from factbus.cli.output import print_json
from factbus.domain.moments import span_of
from factbus.operations.consumers import backfill, missed_by


def command(
    consumer: Annotated[str, typer.Argument(help="The consumer to send to.")],
    since: Since,
    until: Until = None,
    rate: Rate = 100,
    dry_run: DryRun = False,
    yes: Yes = False,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Send a consumer the recorded facts that today's routes lead to it, and that it never had."""
    stack = Stack.connect(stage)
    now = stack.now()
    start, end = span_of(since, until, now)
    span = (start or 0, now if end is None else end)
    # Counted first and read again to send, so that memory does not grow with the range.
    missed, sent = sum(1 for _ in missed_by(stack, consumer, *span)), 0
    if missed and not dry_run:
        confirm(f"Send {missed} facts to {consumer}?", yes=yes)
        facts = with_progress(missed_by(stack, consumer, *span), missed, "Sending")
        sent = sum(backfill(stack, iter(facts), rate))
    if as_json:
        print_json({"consumer": consumer, "missed": missed, "sent": sent})
    else:
        print(f"{consumer} had missed {missed} facts, and was sent {sent}.")
