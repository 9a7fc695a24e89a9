"""`factbus memory`"""

from pathlib import Path
from typing import Annotated

import typer

from factbus.cli.options import AsJson, ConfigFolder
from factbus.cli.output import console, print_json, print_table
from factbus.config import find_folder
from factbus.config.machine_file import load_machine, place_of
from factbus.domain import jsontext
from factbus.errors import FactbusError
from factbus.machine.memories import Memories

command = typer.Typer(no_args_is_help=True, help="Read what `remember` actions stored on this machine.")
Key = Annotated[str, typer.Argument(help="The memory's key.")]
_SHOWN = 100


@command.command("list")
def list_(
    prefix: Annotated[str, typer.Argument(help="Only keys that start with this.")] = "",
    config: ConfigFolder = None,
    as_json: AsJson = False,
) -> None:
    """List memories by key."""
    records = _memories(config).starting_with(prefix)
    if as_json:
        print_json(records)
    else:
        rows = [(each["key"], each["timestamp"], _brief(each["value"])) for each in records]
        print_table(("key", "timestamp", "value"), rows)


@command.command()
def show(key: Key, config: ConfigFolder = None, as_json: AsJson = False) -> None:
    """Print a memory's value. With --json, also the event that it came from."""
    memories = _memories(config)
    if (record := memories.get(key)) is None:
        raise _unknown(memories)
    print_json(record if as_json else record["value"])


@command.command()
def forget(key: Key, config: ConfigFolder = None) -> None:
    """Remove a memory."""
    memories = _memories(config)
    if not memories.forget(key):
        raise _unknown(memories)
    console.print("Forgotten.")


def _memories(config: Path | None) -> Memories:
    folder = find_folder(config)
    return Memories(place_of(folder, load_machine(folder).memory_file))


def _unknown(memories: Memories) -> FactbusError:
    return FactbusError(f"{memories.path} has no memory of that key; see `factbus memory list`")


def _brief(value: object) -> str:
    text = jsontext.dumps(value).decode()
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"
