"""A command asks one owner for work. Unlike a fact about the world, it expires, and can be left unmet."""

from collections.abc import Mapping
from datetime import datetime

from factbus.domain.event import Event

INVESTIGATION_REQUESTED = "incident.investigation_requested"


def is_expired(event: Event, now: float) -> bool:
    """False for any event that is not a command."""
    expiry = event.payload.get("expires_at") if event.name == INVESTIGATION_REQUESTED else None
    return expiry is not None and now >= datetime.fromisoformat(expiry).timestamp()


def check_completion(event: Event, result: object) -> str | None:
    """Why a handler's result breaks the command's completion contract, if it does."""
    contract = event.payload.get("completion") if event.name == INVESTIGATION_REQUESTED else None
    required = contract.get("required") if contract else None
    if not required:
        return None
    broken = "the result breaks the request's completion contract"
    if not isinstance(result, Mapping):
        return f"{broken}: return an object with {', '.join(required)}"
    if missing := [field for field in required if result.get(field) in (None, "")]:
        return f"{broken}: it lacks {', '.join(missing)}"
    examined = result.get("revision")
    if "revision" in required and (type(examined) is not int or examined < event.payload.get("revision", 1)):
        return f"{broken}: revision must be the one that was requested, or a later one"
    return None
