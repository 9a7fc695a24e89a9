import sys
from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Stage
from factbus.cli.output import console, print_json
from factbus.domain.signing import key_of
from factbus.errors import FactbusError
from factbus.operations.deployment import new_signing_secret

command = typer.Typer(no_args_is_help=True, help="Store the named secrets that the config refers to.")
Name = Annotated[str, typer.Argument(help="The name that the config uses.")]
ForN8n = Annotated[bool, typer.Option("--n8n", help="Print a signing key as n8n's Crypto node takes it.")]


@command.command("set")
def set_(
    name: Name,
    value: Annotated[
        str | None, typer.Argument(help="Better left out: it is then asked for, or read from stdin.")
    ] = None,
    stage: Stage = None,
) -> None:
    """Store or rotate a secret. Functions use the new value within 15 seconds."""
    if value is None:
        value = typer.prompt(name, hide_input=True) if sys.stdin.isatty() else sys.stdin.read().strip("\r\n")
    Stack.connect(stage).secrets.put(name, value, overwrite=True)
    console.print(f"Stored {name}.")


@command.command()
def generate(
    name: Name,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace the secret if it exists.")] = False,
    n8n: ForN8n = False,
    stage: Stage = None,
) -> None:
    """Store a random secret, fit for signing or for an auth header, and print it."""
    secret = new_signing_secret()
    if not Stack.connect(stage).secrets.put(name, secret, overwrite=rotate):
        raise FactbusError(
            f"the secret {name} exists: print it with `secret show`, or replace it with --rotate"
        )
    _print(secret, n8n)


@command.command()
def show(name: Name, n8n: ForN8n = False, stage: Stage = None) -> None:
    """Print a secret. The stack's own signing key is `signing-key`."""
    _print(Stack.connect(stage).secrets.get(name), n8n)


@command.command("list")
def list_(stage: Stage = None, as_json: AsJson = False) -> None:
    """List the names of the stored secrets."""
    names = sorted(Stack.connect(stage).secrets.names())
    if as_json:
        print_json(names)
    else:
        console.print("\n".join(names))


def _print(secret: str, for_n8n: bool) -> None:
    key = key_of(secret) if for_n8n else secret.encode()
    if for_n8n and not (key.isascii() and key.decode().isprintable()):
        raise FactbusError("n8n cannot take this key, as it is not text: use `factbus secret generate`")
    print(key.decode())
