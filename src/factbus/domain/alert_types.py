"""The kinds of trouble that raise an alert, and the events that open and close an episode of each."""

from typing import Literal

Trouble = Literal["circuit", "failure_rate", "quiet", "dead_letters", "sla"]

EVENTS: dict[Trouble, tuple[str, str]] = {
    "circuit": ("system.circuit_opened", "system.circuit_closed"),
    "failure_rate": ("system.failure_rate_exceeded", "system.failure_rate_recovered"),
    "quiet": ("system.went_quiet", "system.active_again"),
    "dead_letters": ("system.dead_letter", "system.dead_letters_cleared"),
    "sla": ("system.sla_violated", "system.sla_recovered"),
}
ALERT_EVENTS = frozenset(name for pair in EVENTS.values() for name in pair)
