from typing import Annotated, Any

import typer
from rich.text import Text
from rich.tree import Tree

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, Stage
from factbus.cli.output import console, plain, print_json
from factbus.domain import jsontext
from factbus.operations.trace import MOST_EVENTS, trace

_GOOD = ("recorded", "completed", "shadowed")
_BAD = ("rejected", "conflict", "transport", "dead", "failed", "refused", "given up")
_RESULT_LENGTH = 200


def command(
    wanted: Annotated[
        str,
        typer.Argument(metavar="ID", help="An event id, a bus EventId, a correlation id or a delivery key."),
    ],
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Show what happened to an event: its causes and effects, routing, attempts and receipts."""
    found = trace(Stack.connect(stage), wanted, with_results=True)
    if as_json:
        print_json(found)
        return
    for node in found["events"]:
        console.print(_event(node))
    if found["truncated"]:
        console.print(f"Only the first {MOST_EVENTS} events are shown; trace a later one by its own id.")


def _line(at: str | None, subject: object, state: str, *details: object) -> Text:
    style = "green" if state in _GOOD else "red" if state in _BAD else "yellow"
    parts = [(at, "dim"), (subject, "bold"), (state, style), *((each, "") for each in details)]
    return Text(" ").join(Text(plain(text), style=style) for text, style in parts if text)


def _event(node: dict[str, Any]) -> Tree:
    tree = Tree(_line(node["at"], node["event"], node["outcome"], node["event_id"], f"from {node['source']}"))
    tree.add(Text(plain(f"bus id {node['bus_id']}, correlation {node['correlation_id']}"), style="dim"))
    if letter := node.get("dead_letter"):
        tree.add(Text(plain(f"dead letter {letter['id']} ({letter['status']}): {letter['reason']}")))
    if node["outcome"] == "recorded":
        routes = ", ".join(node["routes"]) or "no route matched"
        tree.add(Text(f"{node['recorded_at'][11:]} routed by config {node['config_version']}: {routes}"))
        for withheld in node["withheld"]:
            tree.add(_line(None, withheld["consumer"], "withheld", withheld["reason"]))
        if node["note"]:
            tree.add(Text(plain(node["note"])))
    tree.children += map(_delivery, node["deliveries"])
    tree.children += map(_event, (*node["repeats"], *node["caused"]))
    return tree


def _delivery(delivery: dict[str, Any]) -> Tree:
    subject = f"-> {delivery['consumer']}" + (" (audit record)" if delivery["audit"] else "")
    tree = Tree(_line(None, subject, delivery["state"]).append(f" {delivery['key']}", style="dim"))
    for step in delivery["steps"]:
        took = step["seconds"] is not None and f"({step['seconds'] * 1000:.0f} ms)"
        tree.add(_line(step["at"][11:], None, step["what"], step["detail"], took))
    notes = {
        "receipts": ", ".join(f"{name} {at[11:]}" for name, at in delivery["receipts"].items() if at),
        "next try": delivery["next_try_at"],
        "execution": delivery["execution_id"],
        "result": delivery["result"] is not None
        and jsontext.dumps(delivery["result"]).decode()[:_RESULT_LENGTH],
    }
    for name, note in notes.items():
        if note:
            tree.add(Text(plain(f"{name}: {note}")))
    return tree
