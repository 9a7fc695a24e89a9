"""`factbus ingress`"""

from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Stage
from factbus.cli.output import console, print_json, print_table
from factbus.domain.spelling import did_you_mean
from factbus.errors import FactbusError
from factbus.ingress.sources import source_addresses


def command(
    name: Annotated[str | None, typer.Argument(help="Print only this source's URL.")] = None,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """List the HTTP sources of the running stack, each with its URL."""
    stack = Stack.connect(stage)
    sources = {each.name: each for each in source_addresses(stack, stack.live_config.get().config)}
    if name is not None and name not in sources:
        advice = did_you_mean(name, sources) or "add it under `ingress:` in settings.yaml, and deploy"
        raise FactbusError(f"the stack has no source {name}; {advice}")
    if as_json:
        print_json(sources[name] if name else list(sources.values()))
    elif name:
        print(sources[name].url)
    elif sources:
        rows = [
            (s.name, s.type, s.secret + ("" if s.secret_is_set else " (not set)"), s.url)
            for s in sources.values()
        ]
        print_table(("source", "type", "secret", "url"), rows)
    else:
        console.print("Ingress is off: add a source under `ingress:` in settings.yaml, and deploy.")
