"""The built-in `incident.*` event types, in the form that taxonomy.yaml gives a type."""

from typing import Any

_NAME = {"type": "string", "minLength": 1, "maxLength": 256}
_SEVERITY = {"type": "integer", "minimum": 1, "maximum": 5}
_REVISION = {"type": "integer", "minimum": 1}
_REASON = {"type": "string", "maxLength": 2000}


def _type(
    description: str, required: dict[str, Any], optional: dict[str, Any], *, closed: bool = True
) -> dict[str, Any]:
    schema = {
        "type": "object",
        "required": ["incident", *required],
        "properties": {"incident": _NAME, **required, **optional},
        "additionalProperties": not closed,
    }
    return {"description": description, "schemas": {1: schema}}


INCIDENT_TYPES = {
    "observed": _type("A monitor saw an incident.", {"severity": _SEVERITY}, {}),
    "resolved": _type("An incident is over.", {"revision": _REVISION}, {"reason": _REASON}),
    "dismissed": _type("An incident was a false alarm.", {"revision": _REVISION}, {"reason": _REASON}),
    "downgraded": _type(
        "An incident is less severe.", {"revision": _REVISION, "severity": _SEVERITY}, {"reason": _REASON}
    ),
    "investigation_requested": _type(
        "Asks one owner to examine a revision of an incident.", {"revision": _REVISION}, {}, closed=False
    ),
    "evidence": _type("What examining a revision found.", {"revision": _REVISION}, {}, closed=False),
}
