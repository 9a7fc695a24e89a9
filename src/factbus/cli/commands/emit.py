"""`factbus emit`. A quick command: see `factbus.cli.quick` before adding an import."""

from __future__ import annotations

import io
import json
import sys
from pathlib import Path

from factbus.errors import FactbusError
from factbus.producing.destination import Destination
from factbus.producing.envelope import completed, given, named
from factbus.producing.plain import plain_detail, plain_json
from factbus.producing.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated, Any

    import typer

    from factbus.cli import options
    from factbus.domain.event import Event
    from factbus.producing.publisher import Publisher

_FILE_SUFFIXES = (".json", ".jsonl", ".ndjson")


def command(
    what: Annotated[
        str,
        typer.Argument(
            metavar="TYPE|FILE", help="A category.type, a file of events, or - for standard input."
        ),
    ],
    *,
    payload: Annotated[
        str | None, typer.Option(help="A JSON object, @FILE, or - for standard input. Default: {}.")
    ] = None,
    source: Annotated[str, typer.Option(help="Who produced it.")] = "cli",
    id: Annotated[str | None, typer.Option(help="Makes a repeat harmless. Default: a new UUID.")] = None,
    correlation_id: Annotated[
        str | None, typer.Option(help="A UUID v4. Default: FACTBUS_CORRELATION_ID, or a new one.")
    ] = None,
    causation_id: Annotated[
        str | None, typer.Option(help="The id of the event that caused it. Default: FACTBUS_CAUSATION_ID.")
    ] = None,
    conversation_id: Annotated[str | None, typer.Option(help="Agents keep these in order.")] = None,
    version: Annotated[int | None, typer.Option(help="Of the payload's schema. Default: 1.")] = None,
    timestamp: Annotated[str | None, typer.Option(help="ISO 8601 with an offset. Default: now.")] = None,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="Spool it and return; it is sent in the background.")
    ] = False,
    stage: options.Stage = None,
    as_json: options.AsJson = False,
) -> None:
    """Publish one event, or a file of them, and print the ids."""
    ids = {"correlation_id": correlation_id, "causation_id": causation_id, "conversation_id": conversation_id}
    fields = given({"id": id, "version": version, "timestamp": timestamp, **ids})
    is_file = what == "-" or "/" in what or what.lower().endswith(_FILE_SUFFIXES)
    is_file = is_file or (payload is None and Path(what).is_file())
    if is_file and (payload is not None or id is not None):
        raise FactbusError("--payload and --id describe one event: give its category.type, not a file")
    text = "" if is_file else payload_text(payload)

    if no_wait:
        own = _lone_event(what) if is_file else {**named(what), "payload": plain_json(text)}
        detail = completed(fields | given(own), source)
        if plain := plain_detail(detail):
            Spool(Destination.current(stage)).append([plain])
            return report([row_of(detail)], as_json, is_file)

    from factbus.producing.publisher import Publisher

    with Publisher(source, stage) as publisher:
        if is_file:
            from factbus.producing.files import events_in

            events = events_in(what, publisher, fields)
        else:
            events = {what: publisher.complete({**fields, **named(what), "payload": payload_of(text)})}
        if no_wait:
            rows = [row_of(event.detail()) for event in publisher.publish_nowait(events.values())]
        else:
            rows = _publish(publisher, events)
    return report(rows, as_json, is_file)


def payload_text(payload: str | None) -> str:
    if payload == "-":
        content = sys.stdin.buffer.read()
    elif payload and payload.startswith("@"):
        content = Path(payload[1:]).read_bytes()
    else:
        content = b"{}" if payload is None else payload.encode(errors="surrogateescape")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FactbusError("--payload: is not UTF-8 text; save it as UTF-8") from None


def _lone_event(file: str) -> dict[str, object]:
    """The file's content if it is one JSON object. The file can still be read afterwards."""
    if file == "-":
        content = sys.stdin.buffer.read()
        sys.stdin = io.TextIOWrapper(io.BytesIO(content))
    else:
        content = Path(file).read_bytes() if Path(file).is_file() else b""
    return event if isinstance(event := plain_json(content), dict) else {}


def payload_of(text: str) -> dict[str, Any]:
    from factbus.domain import jsontext

    try:
        values = jsontext.loads(text)
    except jsontext.JsonError as error:
        raise FactbusError(f"--payload: {error}; give a JSON object, @FILE or -") from None
    if not isinstance(values, dict):
        raise FactbusError("""--payload: must be a JSON object, such as '{"severity": "high"}'""")
    return values


def _publish(publisher: Publisher, events: dict[str, Event]) -> list[dict[str, Any]]:
    from factbus.producing.outcome import PublishError

    try:
        return [row_of(sent.event.detail(), sent.bus_event_id) for sent in publisher.publish(events.values())]
    except PublishError as error:
        if not error.published:
            raise
        places = {id(event): where for where, event in events.items()}
        lines = [f"  {places[id(unsent.event)]}: {unsent.reason}" for unsent in error.unsent]
        raise FactbusError("\n".join([f"all were sent but these {len(lines)}:", *lines])) from error


def row_of(detail: dict[str, Any], bus_event_id: str | None = None) -> dict[str, Any]:
    return {
        "id": detail["id"],
        "event": f"{detail['category']}.{detail['type']}",
        "source": detail["source"],
        "correlation_id": detail["correlation_id"],
        "bus_event_id": bus_event_id,
    }


def report(rows: list[dict[str, Any]], as_json: bool, is_file: bool) -> None:
    if as_json:
        print(json.dumps(rows if is_file else rows[0], indent=2))
    else:
        print("\n".join(row["id"] if row["id"].isprintable() else ascii(row["id"]) for row in rows))
