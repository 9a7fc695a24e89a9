"""`factbus incidents`"""

from typing import Annotated, Any

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Stage
from factbus.cli.output import console, plain, print_json, print_table
from factbus.incidents.queries import list_incidents, show_incident
from factbus.incidents.resolving import resolve

command = typer.Typer(no_args_is_help=True, help="List, show and resolve incidents.")
Name = Annotated[str, typer.Argument(help="The incident's name.")]
_COLUMNS = ("incident", "state", "severity", "peak_severity", "observations", "revision", "changed_at")


@command.command("list")
def list_(
    state: Annotated[str | None, typer.Option(help="Only these: open, resolved or dismissed.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """List incidents: the open ones first, and the last changed first."""
    incidents = list_incidents(Stack.connect(stage), state, limit)
    if as_json:
        print_json(incidents)
    elif incidents:
        _print_incidents(incidents)
    else:
        console.print("No incidents.")


@command.command()
def show(
    name: Name,
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest timeline entries.")] = 200,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Show an incident and its timeline."""
    incident = show_incident(Stack.connect(stage), name, limit)
    if as_json:
        print_json(incident)
        return
    _print_incidents([incident])
    console.print("\nEarlier entries are left out; raise --limit." if incident["timeline_truncated"] else "")
    rows = [(e["at"], e["what"], e["source"], e["severity"], _effect(e)) for e in incident["timeline"]]
    print_table(("at", "what", "source", "severity", "effect"), rows)


@command.command("resolve")
def resolve_(
    name: Name,
    revision: Annotated[
        int | None, typer.Option(min=1, help="The revision that you saw. Default: the current one.")
    ] = None,
    reason: Annotated[str | None, typer.Option(help="For the timeline.")] = None,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="It was a false alarm.")] = False,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Close an incident, unless it has moved on. A later observation reopens it."""
    incident = resolve(Stack.connect(stage), name, revision=revision, reason=reason, dismiss=dismiss)
    if as_json:
        print_json(incident)
    else:
        console.print(f"{plain(name)} is {incident['state']}, at revision {incident['revision']}.")


def _print_incidents(incidents: list[dict[str, Any]]) -> None:
    headings = [column.replace("_", " ") for column in _COLUMNS]
    print_table(headings, ([each[column] for column in _COLUMNS] for each in incidents))


def _effect(entry: dict[str, Any]) -> str:
    more = entry["request"]["state"] if entry["request"] else entry["text"]
    return f"{entry['note']}: {more}" if more else str(entry["note"])
