from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import typer
from msgspec.structs import asdict

from factbus.aws.stack import Stack
from factbus.cli.bulk import confirm, with_progress
from factbus.cli.options import AsJson, DryRun, Rate, Since, Stage, Until, Yes
from factbus.cli.output import console, plain, print_json, print_table
from factbus.dead_letters.filing import describe
from factbus.domain.dead_letter import CLOSED_STATUSES, OPEN_STATUSES, DeadLetter, Kind, LetterFilter, Status
from factbus.domain.moments import span_of
from factbus.errors import FactbusError
from factbus.operations import letters
from factbus.operations.letters import Handled

command = typer.Typer(no_args_is_help=True, help="List, inspect, replay and discard dead letters.")

Ids = Annotated[list[str] | None, typer.Argument(help="Dead letters' ids, in place of filters.")]
Consumer = Annotated[str | None, typer.Option(help="Only this consumer's.")]
Category = Annotated[str | None, typer.Option(help="Only events of this category.")]
OfKind = Annotated[Kind | None, typer.Option("--kind", help="Only this kind.")]
OfStatus = Annotated[Status | None, typer.Option("--status", help="Only those with this status.")]
Every = Annotated[bool, typer.Option("--all", help="Every open dead letter.")]
_REPLAYABLE: tuple[Status, ...] = ("pending", "exhausted")
_TABLE_ROWS = 100


class _Filters(NamedTuple):
    consumer: str | None
    category: str | None
    kind: Kind | None
    status: Status | None
    since: str | None
    until: str | None

    def wanted(self, stack: Stack, by_default: tuple[Status, ...]) -> LetterFilter:
        if "" in (self.consumer, self.category):  # an unset shell variable must not widen a discard
            raise FactbusError("a filter is empty: give it a value, or leave it out")
        since, until = span_of(self.since, self.until, stack.now())
        return LetterFilter(
            statuses=(self.status,) if self.status else by_default,
            kind=self.kind,
            consumer=self.consumer,
            category=self.category,
            since=since,
            until=until,
        )


@command.command("list")
def list_(
    consumer: Consumer = None,
    category: Category = None,
    kind: OfKind = None,
    status: OfStatus = None,
    since: Since = None,
    until: Until = None,
    closed: Annotated[bool, typer.Option("--all", help="Replayed and discarded ones too.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"A page's length. Default: {_TABLE_ROWS}, or all with --json.")
    ] = None,
    cursor: Annotated[str | None, typer.Option(help="Go on where the last page ended.")] = None,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """List dead letters, the latest first. By default, those not yet replayed or discarded."""
    stack, filters = Stack.connect(stage), _Filters(consumer, category, kind, status, since, until)
    wanted = filters.wanted(stack, OPEN_STATUSES + (CLOSED_STATUSES if closed else ()))
    page = letters.list_letters(stack, wanted, limit or (2**31 if as_json else _TABLE_ROWS), cursor)
    rows = list(map(describe, page.letters))
    if as_json:
        print_json(rows)
    elif rows:
        fields = ("id", "last_failed_at", "kind", "status", "consumer", "event_type", "reason")
        titles = ("ID", "Died", "Kind", "Status", "Consumer", "Event", "Reason")
        print_table(titles, ([row[field] for field in fields] for row in rows))
    else:
        console.print("No dead letters.")
    if page.cursor:
        typer.echo(f"There are more: add --cursor {page.cursor}", err=True)


@command.command()
def show(
    letter_id: Annotated[str, typer.Argument(metavar="ID")], stage: Stage = None, as_json: AsJson = False
) -> None:
    """Show one dead letter, with its whole event."""
    fields = letters.show_letter(Stack.connect(stage), letter_id)
    if as_json:
        print_json(fields)
        return
    events = {name: fields.pop(name) for name in ("entry", "event", "recorded_event") if name in fields}
    for name, value in fields.items():
        if value is not None:
            console.print(f"{name:<16} {plain(value)}", soft_wrap=True)
    for name, value in events.items():
        console.print(f"\n{name}", style="bold")
        print_json(value)


@command.command()
def replay(
    ids: Ids = None,
    consumer: Consumer = None,
    category: Category = None,
    kind: OfKind = None,
    status: OfStatus = None,
    since: Since = None,
    until: Until = None,
    every: Every = False,
    rate: Rate = 100,
    as_new: Annotated[
        bool, typer.Option("--as-new", help="Record a conflict under an id of its own.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Send dead letters again, under today's config. Exits 1 if any cannot be."""
    from factbus.operations.replay import replay as replay_letters  # brings in ingest

    stack, filters = Stack.connect(stage), _Filters(consumer, category, kind, status, since, until)
    chosen = _choose(stack, ids, filters, every, "Replay", yes=yes or dry_run)
    results = replay_letters(stack, chosen, dry_run=dry_run, rate=rate, as_new=as_new)
    _report(with_progress(results, len(chosen), "Replaying"), as_json)


@command.command()
def discard(
    ids: Ids = None,
    consumer: Consumer = None,
    category: Category = None,
    kind: OfKind = None,
    status: OfStatus = None,
    since: Since = None,
    until: Until = None,
    every: Every = False,
    yes: Yes = False,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Close dead letters without sending them. They can be read until they expire, but not replayed."""
    stack, filters = Stack.connect(stage), _Filters(consumer, category, kind, status, since, until)
    chosen = _choose(stack, ids, filters, every, "Discard", yes=yes)
    _report(with_progress(letters.discard(stack, chosen), len(chosen), "Discarding"), as_json)


def _choose(
    stack: Stack, ids: Sequence[str] | None, filters: _Filters, every: bool, verb: str, *, yes: bool
) -> list[DeadLetter]:
    """Asks first, unless they were named one by one."""
    wanted = filters.wanted(stack, _REPLAYABLE)
    if bool(ids) == (every or wanted != LetterFilter(statuses=_REPLAYABLE)):
        raise FactbusError("say which dead letters: either ids, or filters such as --consumer, or --all")
    if ids:
        return letters.letters_by_id(stack, ids)
    if chosen := letters.all_letters(stack, wanted):
        confirm(f"{verb} {len(chosen)} dead letters?", yes=yes)
    return chosen


def _report(handled: Iterable[Handled], as_json: bool) -> None:
    results = list(handled)
    counts = Counter(each.outcome for each in results)
    if as_json:
        print_json(list(map(asdict, results)))
    else:
        shown = results if len(results) <= _TABLE_ROWS else [e for e in results if e.outcome == "failed"]
        if shown:
            print_table(("ID", "Outcome", "Detail"), ((e.id, e.outcome, e.detail) for e in shown))
        console.print(
            ", ".join(f"{n} {outcome}" for outcome, n in counts.items()) or "No dead letters match."
        )
    if counts["failed"]:
        raise FactbusError(f"{counts['failed']} of {len(results)} failed, and stay open")
