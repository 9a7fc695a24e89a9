"""The event types that every taxonomy has, in the form that taxonomy.yaml gives a type."""

from typing import Any

from factbus.domain.event import SYSTEM_CATEGORY
from factbus.domain.incident_types import INCIDENT_TYPES

MESSAGE = "agent.message"
MESSAGE_SCHEMAS: dict[int, dict[str, Any]] = {1: {"type": "object"}}
"""For a taxonomy that does not declare the type. Its category is the user's, so it is not among the rest."""

_SYSTEM_EVENTS = {
    "heartbeat": "Proves each minute that the path from the bus works.",
    "routing_decision": "Where an event went and why, without its payload.",
    "delivery_completed": "A consumer finished a delivery.",
    "delivery_failed": "A consumer failed a delivery for good.",
    "sla_violated": "A consumer is slower than its SLA.",
    "sla_recovered": "A consumer meets its SLA again.",
    "failure_rate_exceeded": "Too many of a consumer's deliveries fail.",
    "failure_rate_recovered": "A consumer's failure rate is back to normal.",
    "dead_letter": "There are dead letters to look at.",
    "dead_letters_cleared": "No dead letter is left open.",
    "circuit_opened": "A consumer cannot be reached.",
    "circuit_closed": "A consumer can be reached again.",
    "went_quiet": "Expected events have stopped arriving.",
    "active_again": "Expected events are arriving again.",
}

BUILTIN_TYPES: dict[str, dict[str, dict[str, Any]]] = {
    "incident": INCIDENT_TYPES,
    SYSTEM_CATEGORY: {
        name: {"description": description, "schemas": {1: {"type": "object"}}}
        for name, description in _SYSTEM_EVENTS.items()
    },
}
