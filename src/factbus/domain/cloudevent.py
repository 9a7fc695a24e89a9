"""An event as a CloudEvent 1.0, in the structured JSON form."""

import hashlib
from typing import Any
from urllib.parse import quote

from factbus.domain import jsontext
from factbus.domain.event import Event

CONTENT_TYPE = "application/cloudevents+json"
SPEC_VERSION = "1.0"
EXTENSIONS = {
    "correlationid": "correlation_id",
    "causationid": "causation_id",
    "conversationid": "conversation_id",
    "dataversion": "version",
    "recipient": "to",
}
"""The envelope field that each extension attribute carries."""


def to_cloudevent(event: Event) -> dict[str, Any]:
    """Write it with `jsontext`: the CloudEvents SDK's JSON would round the payload's numbers."""
    detail = event.detail()
    return {
        "specversion": SPEC_VERSION,
        # A recorded fact always has an id; this is for an event that was never published.
        "id": event.id or hashlib.sha256(jsontext.dumps(detail)).hexdigest(),
        "source": quote(event.source),  # it must be a URI reference
        "type": event.name,
        "time": event.timestamp,
        **{attribute: detail[field] for attribute, field in EXTENSIONS.items() if field in detail},
        "datacontenttype": "application/json",
        "data": event.payload,
    }
