"""The Typer application, with the commands that it finds."""

import importlib
import pkgutil
from importlib.metadata import version
from typing import Annotated

import typer

from factbus.cli import commands, quick


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"factbus {version('factbus')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A serverless event router for agent systems."""


def build_app(wanted: str | None = None) -> typer.Typer:
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, callback=_root)
    for name in [wanted] if wanted in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        if name in quick.QUICK_COMMANDS:
            quick.supply_annotation_names(command)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app
