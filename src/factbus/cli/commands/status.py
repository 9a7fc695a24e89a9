from datetime import datetime
from typing import Annotated

import typer
from rich.text import Text

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Stage
from factbus.cli.output import console, plain, print_json, print_table
from factbus.domain.overview import ConsumerFigures, Overview
from factbus.domain.symptoms import Health
from factbus.domain.vitals import Count, span_text
from factbus.health.overview import overview

UNHEALTHY = 3
"""1 means that the stack could not be read, and 2 that the command was mistyped."""
_COLUMNS = ("Consumer", "Health", "Success", "Delivered", "Completed", "Failed")
_MORE_COLUMNS = ("Avg", "p95", "SLA", "Backlog", "DLQ", "Last")
_FULL_WIDTH = 130
_IN_A_NARROW_TERMINAL = ("Consumer", "Health", "Success", "p95", "SLA", "Backlog", "DLQ")
_STYLES = {"failing": "bold red", "degraded": "yellow", "healthy": "green", "paused": "cyan", "idle": "dim"}


def command(
    exit_zero: Annotated[bool, typer.Option("--exit-zero", help="Exit 0 whatever the health.")] = False,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Health over the last 24 hours, the worst first. Exits 3 if anything is degraded or failing."""
    found = overview(Stack.connect(stage), thorough=True)
    if as_json:
        print_json(found)
    else:
        print_overview(found)
    if found.health != "healthy" and not exit_zero:
        raise typer.Exit(UNHEALTHY)


def print_overview(found: Overview) -> None:
    console.print(Text.assemble(f"factbus-{found.stage} is ", _health(found.health), f". {_pulse(found)}"))
    for line in _totals(found):
        console.print(line, soft_wrap=True)
    console.print()
    columns: tuple[str, ...] = (*_COLUMNS, *_MORE_COLUMNS)
    rows = [dict(zip(columns, _row(each, found.at), strict=True)) for each in found.consumers]
    if console.is_terminal and console.width < _FULL_WIDTH:
        columns = _IN_A_NARROW_TERMINAL
    print_table(columns, ([row[column] for column in columns] for row in rows))
    if notes := _notes(found):
        console.print("", *map(plain, notes), sep="\n", soft_wrap=True)


def _pulse(found: Overview) -> str:
    silence = span_text(found.heartbeat.silent_seconds)
    if not found.heartbeat.ok:
        return f"No heartbeat for {silence}: run `factbus doctor`."
    return f"Last heartbeat {silence} ago." if found.heartbeat.last_at else "The first heartbeat is due."


def _totals(found: Overview) -> list[str]:
    t = found.totals
    categories = ", ".join(f"{plain(name)} {number:,}" for name, number in t.events_by_category.items())
    return [
        f"Events      {t.events:,}" + (f" ({categories})" if categories else ""),
        f"            duplicates {t.duplicates:,}, rejections {t.rejections:,}, conflicts {t.conflicts:,}, "
        f"unrouted {t.unrouted:,}",
        f"Deliveries  success {_percent(t.success_rate)}, delivered {t.delivered:,}, "
        f"completed {t.completed:,}, failed {t.failed:,}, unconfirmed {t.unconfirmed:,}",
        f"Open        dead letters {Count(t.dead_letters, t.dead_letters_at_least)}, "
        f"backlog {Count(t.backlog, t.backlog_at_least)}, incidents {t.open_incidents:,}",
    ]


def _row(each: ConsumerFigures, now: str) -> list[object]:
    last = "-"
    if each.last_at:
        ago = datetime.fromisoformat(now) - datetime.fromisoformat(each.last_at)
        last = f"{each.last_status}, {span_text(ago.total_seconds())} ago"
    return [
        each.name,
        _health(each.health),
        _percent(each.success_rate),
        *(f"{number:,}" for number in (each.delivered, each.completed, each.failed)),
        *("-" if seconds is None else span_text(seconds) for seconds in (each.avg_seconds, each.p95_seconds)),
        _percent(each.sla_compliance),
        Count(each.backlog, each.backlog_at_least),
        Count(each.dlq_depth, each.dlq_depth_at_least),
        last,
    ]


def _notes(found: Overview) -> list[str]:
    notes = [f"{each.name}: {'; '.join(each.reasons)}" for each in found.consumers if each.reasons]
    if found.totals.dead_letters:
        notes.append("`factbus dlq list` shows the dead letters, and `factbus dlq replay` sends them again.")
    return notes


def _health(health: Health) -> Text:
    return Text(health, style=_STYLES.get(health, ""))


def _percent(rate: float | None) -> str:
    """One failure in a million is not 100%."""
    if rate is None:
        return "-"
    return f"{round(rate * 100, 1) if rate in (0, 1) else min(max(round(rate * 100, 1), 0.1), 99.9):g}%"
