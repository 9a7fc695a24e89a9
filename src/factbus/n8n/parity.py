"""Gathers the two sides of a parity check: what reached the shadow, and what the workflow got directly."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from factbus.aws.stack import Stack
from factbus.delivery.resending import event_for
from factbus.domain import jsontext
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.delivery import DeliveryKey
from factbus.domain.n8n_workflow import workflow_of
from factbus.domain.parity import Seen, values_in
from factbus.domain.scrub import scrubbed
from factbus.errors import FactbusError
from factbus.n8n.api import N8nApi
from factbus.n8n.listing import subscribed_events

Span = tuple[float, float]
Fields = dict[str, str]
"""For each chosen payload path, where the direct side has that value."""

_BATCH = 100
_NOT_DIRECT = ("manual", "retry")
_LARGEST_EPOCH_SECONDS = 10**11


def fields_of(options: list[str]) -> Fields:
    """`a.b`, `a.b=c`, or several with commas."""
    parts = [each.strip().partition("=") for option in options for each in option.split(",")]
    if not parts or not all(ours.strip() for ours, _, _ in parts):
        raise FactbusError("--match takes a payload field, such as run_id, or PAYLOAD_FIELD=DIRECT_FIELD")
    return {ours.strip(): (theirs or ours).strip() for ours, _, theirs in parts}


def shadow_arrivals(stack: Stack, name: str, fields: Fields, span: Span) -> Iterator[Seen]:
    """Deliveries that the shadow receiver took, as the workflow would have seen them."""
    facts = stack.facts.between(*span, types=subscribed_events(stack.live_config.get().config, name))
    its = ((fact, each) for fact in facts for each in fact.decision.chosen if each.consumer == name)
    while batch := list(islice(its, _BATCH)):
        deliveries = stack.deliveries.get_many(DeliveryKey(fact.key, name) for fact, _ in batch)
        for fact, chosen in batch:
            delivery = deliveries.get(DeliveryKey(fact.key, name))
            if delivery and delivery.state == "shadowed" and delivery.delivered_at:
                payload = scrubbed(event_for(stack, fact, delivery).payload, chosen.scrub)
                values = values_in(payload, {path: path for path in fields})
                yield Seen("shadow", delivery.delivered_at, f"event {fact.event.id}", values)


def direct_executions(api: N8nApi, consumer: N8nConsumer, fields: Fields, span: Span) -> Iterator[Seen]:
    """Whether they then succeeded or not. Trial runs, n8n's retries and factbus's own calls are left out."""
    workflow = workflow_of(consumer, api.workflows())
    if workflow is None:
        raise FactbusError("n8n has no workflow with this consumer's `workflow_id` or path; or pass --log")
    counted = set()
    for status in ("running", None):
        for execution in api.executions(workflow.id, span=span, status=status, data=True):
            ours = (execution.header("webhook-id") or "").startswith("dlv_")
            if ours or execution.mode in _NOT_DIRECT or execution.id in counted or not execution.started_at:
                continue
            counted.add(execution.id)
            for item in execution.inputs or [None]:
                body = item.get("body") if isinstance(item, dict) and "headers" in item else item
                at = execution.started_at.timestamp()
                yield Seen("direct", at, f"execution {execution.id}", _values(body, fields))


def direct_log(path: Path, time_field: str, fields: Fields) -> Iterator[Seen]:
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _logged(line, f"{path}:{number}", time_field, fields)
    except UnicodeDecodeError:
        raise FactbusError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except OSError as error:
        raise FactbusError(f"{path} cannot be read: {error.strerror}") from None


def _logged(line: str, where: str, time_field: str, fields: Fields) -> Seen:
    try:
        record = jsontext.loads(line)
    except jsontext.JsonError as error:
        raise FactbusError(f"{where}: {error}; the log holds one JSON object a line") from None
    at = _seconds(values_in(record, {"at": time_field}).get("at"))
    if at is None:
        raise FactbusError(
            f"{where}: {time_field} must be ISO 8601 with an offset, or epoch seconds or milliseconds; "
            "--time-field names another field"
        )
    return Seen("direct", at, where, _values(record, fields))


def _values(record: Any, fields: Fields) -> dict[str, Any]:
    """A record may be the payload itself, or wrap it as an envelope or a request does."""
    wrapped = [record.get(key) for key in ("payload", "body")] if isinstance(record, dict) else []
    return max((values_in(each, fields) for each in (*wrapped, record)), key=len)


def _seconds(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        try:
            moment = datetime.fromisoformat(str(value).upper())
        except ValueError:
            return None
        return moment.timestamp() if moment.tzinfo else None
    seconds = number if number < _LARGEST_EPOCH_SECONDS else number / 1000
    return seconds if 0 < seconds < _LARGEST_EPOCH_SECONDS else None
