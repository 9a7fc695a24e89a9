"""Each firing alert of an Alertmanager notification as an `incident.observed` event."""

import hashlib
from datetime import datetime
from http import HTTPStatus
from typing import Annotated

from msgspec import Meta, Struct

from factbus.domain import jsontext
from factbus.domain.config.ingress import IngressSource
from factbus.ingress.labels import fitted
from factbus.ingress.request import Draft, RefusedError, Request, read_json, shaped
from factbus.producing.envelope import named

_SEVERITIES = {
    **dict.fromkeys(("critical", "page", "5"), 5),
    **dict.fromkeys(("error", "high", "major", "4"), 4),
    **dict.fromkeys(("warning", "medium", "3"), 3),
    **dict.fromkeys(("low", "minor", "2"), 2),
    **dict.fromkeys(("info", "none", "1"), 1),
}
_UNKNOWN_SEVERITY = 3


class _Alert(Struct, rename="camel"):
    status: str
    labels: Annotated[dict[str, str], Meta(min_length=1)]
    starts_at: Annotated[datetime, Meta(tz=True)]


class _Notification(Struct):
    alerts: list[_Alert]


def read_notification(request: Request, source: IngressSource) -> list[Draft]:
    """A resolved alert makes no event: an incident is closed by someone who has seen its revision."""
    alerts = shaped(read_json(request.body), _Notification, "an Alertmanager notification").alerts
    for at, alert in enumerate(alerts):
        if alert.status not in ("firing", "resolved"):
            raise RefusedError(HTTPStatus.BAD_REQUEST, f"alerts[{at}].status: must be firing or resolved")
    return [_observation(alert, source) for alert in alerts if alert.status == "firing"]


def _observation(alert: _Alert, source: IngressSource) -> Draft:
    severities = _SEVERITIES | {name.lower(): level for name, level in source.severities.items()}
    payload = {
        "incident": fitted(_incident(alert.labels, source)),
        "severity": severities.get(alert.labels.get("severity", "").lower(), _UNKNOWN_SEVERITY),
    }
    # Labels and start are what Alertmanager repeats; annotations change with each evaluation.
    # With the payload in it too, a changed mapping makes a new observation and not a conflict.
    identity = jsontext.canonical([alert.labels, int(alert.starts_at.timestamp()), payload], max_depth=2)
    return {
        "id": f"alert-{hashlib.sha256(identity).hexdigest()[:32]}",
        **named("incident.observed"),
        "timestamp": alert.starts_at.isoformat(),
        "payload": payload,
    }


def _incident(labels: dict[str, str], source: IngressSource) -> str:
    chosen = "/".join(labels[name] for name in source.incident_labels if labels.get(name))
    every_label = ",".join(f"{name}={value}" for name, value in sorted(labels.items()))
    return labels.get("incident") or chosen or labels.get("alertname") or every_label
