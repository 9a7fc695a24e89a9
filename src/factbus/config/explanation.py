"""What an event from a file would do, by the same judge that ingest uses."""

from typing import Any

from msgspec.structs import asdict

from factbus.config.event_files import EventInFile
from factbus.domain import jsontext
from factbus.domain.decision import Chosen
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.judgement import Judge, check_payload_size, read_event
from factbus.domain.scrub import scrubbed

_FILLED_IN = ("source", "timestamp", "correlation_id")


def explain_event(judge: Judge, item: EventInFile) -> dict[str, Any]:
    """`valid` is None for an event whose payload is in S3, and so cannot be judged offline."""
    told: dict[str, Any] = {"where": item.where, "event": None, "valid": False, "routes": [], "consumers": []}
    try:
        event = read_event(item.detail, item.source, item.detail_type)
        told["event"] = event.name
        if event.ref is not None:
            return told | {"valid": None, "reason": "its payload is in S3; put it in `payload` to explain it"}
        event.content_hash()  # refuses a payload that is nested too deeply
        check_payload_size(len(jsontext.dumps(event.payload)))
        decision = judge.decide(event)
    except InvalidEventError as error:
        return told | {"reason": f"{error}{_if_emitted(item)}"}
    return told | {
        "valid": True,
        "routes": decision.routes,
        "consumers": [chosen.consumer for chosen in decision.chosen],
        "verdicts": list(map(asdict, judge.router.explain(event))),
        "deliveries": [_delivery(chosen, event) for chosen in decision.chosen],
        "withheld": list(map(asdict, decision.withheld)),
        "audit": decision.audit,
    }


def _if_emitted(item: EventInFile) -> str:
    if isinstance(item.detail, dict) and any(item.detail.get(each) is None for each in _FILLED_IN):
        return f" (as PutEvents would send it; `factbus emit` fills in {', '.join(_FILLED_IN)})"
    return ""


def _delivery(chosen: Chosen, event: Event) -> dict[str, Any]:
    return {
        "consumer": chosen.consumer,
        "priority": chosen.priority,
        **asdict(chosen.retry),
        "sla_seconds": chosen.sla_seconds,
        "scrub": chosen.scrub,
        "payload": scrubbed(event.payload, chosen.scrub),
    }
