"""`factbus explain`"""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from factbus.cli.options import AsJson, ConfigFolder
from factbus.cli.output import plain, print_json
from factbus.config import load_config
from factbus.config.event_files import read_events
from factbus.config.explanation import explain_event
from factbus.domain import jsontext
from factbus.domain.judgement import Judge

_SHOWN_PAYLOAD = 2000


def command(
    file: Annotated[str, typer.Argument(help="Events as JSON or JSON Lines, or - for standard input.")],
    config: ConfigFolder = None,
    as_json: AsJson = False,
) -> None:
    """Show, offline, why each route does or does not match an event, and what each consumer would get."""
    judge = Judge(load_config(config))
    explanations = [explain_event(judge, each) for each in read_events(file)]
    if as_json:
        print_json(explanations)
    else:
        print("\n\n".join("\n".join(map(plain, _lines(each))) for each in explanations))


def _lines(told: dict[str, Any]) -> Iterator[str]:
    yield f"{told['where']}: {told['event'] or 'not an event'}"
    if not told["valid"]:
        yield f"  {'cannot tell' if told['valid'] is None else 'rejected'}: {told['reason']}"
        return
    width = max((len(verdict["route"]) for verdict in told["verdicts"]), default=0)
    yield "  Routes"
    for verdict in told["verdicts"]:
        mark = "yes" if verdict["matched"] else "no"
        yield f"    {mark:3}  {verdict['route']:{width}}  {verdict['reason']}"
    yield "  Consumers" if told["deliveries"] else "  It would be recorded, and no consumer would get it."
    for each in told["deliveries"]:
        terms = [f"{each['priority']} priority", f"up to {each['attempts']} attempts"]
        terms += [f"SLA {each['sla_seconds']:g} s"] if each["sla_seconds"] else []
        terms += [f"without {', '.join(each['scrub'])}"] if each["scrub"] else []
        payload = jsontext.dumps(each["payload"]).decode()
        yield f"    {each['consumer']}: {', '.join(terms)}"
        yield f"      {payload[:_SHOWN_PAYLOAD]}{' ...' if len(payload) > _SHOWN_PAYLOAD else ''}"
    for each in told["withheld"]:
        yield f"  Withheld from {each['consumer']}: {each['reason']}"
    if told["audit"]:
        yield f"  {told['audit']} would get a record of this decision, without the payload."
