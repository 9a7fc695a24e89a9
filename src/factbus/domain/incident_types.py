"""The built-in `incident.*` event types, in the form that taxonomy.yaml gives a type."""

from typing import Any

_NAME = {"type": "string", "minLength": 1, "maxLength": 256}
_SEVERITY = {"type": "integer", "minimum": 1, "maximum": 5}
_COUNT = {"type": "integer", "minimum": 1, "maximum": 2**53}
_TEXT = {"type": "string", "maxLength": 2000}
_SCALARS = ["string", "number", "boolean", "null"]
_ITEM = {"type": _SCALARS, "maxLength": 500}
_FINDING = {
    "type": [*_SCALARS, "array", "object"],
    "maxLength": 2000,
    "maxItems": 20,
    "items": _ITEM,
    "maxProperties": 20,
    "propertyNames": {"maxLength": 64},
    "additionalProperties": _ITEM,
}


def _type(
    description: str, required: dict[str, Any], optional: dict[str, Any], **more: Any
) -> dict[str, Any]:
    schema = {
        "type": "object",
        "required": ["incident", *required],
        "properties": {"incident": _NAME, **required, **optional},
        "additionalProperties": False,
        **more,
    }
    return {"description": description, "schemas": {1: schema}}


INCIDENT_TYPES = {
    "observed": _type("A monitor saw an incident.", {"severity": _SEVERITY}, {}),
    "resolved": _type("An incident is over.", {"revision": _COUNT}, {"reason": _TEXT}),
    "dismissed": _type("An incident was a false alarm.", {"revision": _COUNT}, {"reason": _TEXT}),
    "downgraded": _type(
        "An incident is less severe.", {"revision": _COUNT, "severity": _SEVERITY}, {"reason": _TEXT}
    ),
    "investigation_requested": _type(
        "Asks one owner to examine a revision of an incident. Only the stack makes it.",
        {"revision": _COUNT},
        {
            "severity": _SEVERITY,
            "observations": _COUNT,
            "owner": {"type": "string"},
            "expires_at": {"type": "string"},
            "completion": {"type": "object"},
        },
    ),
    "evidence": _type(
        "What examining a revision found: a summary, and a few small fields of any name.",
        {"revision": _COUNT},
        {"summary": _TEXT},
        additionalProperties=_FINDING,
        maxProperties=16,
        propertyNames={"maxLength": 64},
    ),
}
