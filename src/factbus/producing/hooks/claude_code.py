"""Claude Code's hook input as an event. Fields are picked by name, so no conversation text is sent."""

import hashlib
import json
import os
import select
import time
from contextlib import suppress

from factbus.errors import FactbusError
from factbus.producing.envelope import given, named, uuid4_of

SOURCE = "claude-code"
_AGENT = {"agent": "agent_type", "agent_id": "agent_id"}
HOOKS = {  # the event's type, and the input field behind each payload field
    "SessionStart": ("session.start", {"trigger": "source", "model": "model"}),
    "SessionEnd": ("session.end", {"reason": "reason"}),
    "PreCompact": ("session.compact", {"trigger": "trigger"}),
    "SubagentStart": ("agent.dispatch", _AGENT),
    "SubagentStop": ("agent.complete", _AGENT),
    "StopFailure": ("agent.fail", {**_AGENT, "error": "error"}),
    "Notification": ("external.notification", {"kind": "notification_type"}),
}
_SESSION = ("session_id", "cwd", "transcript_path")
_TEXT = ("message", "title", "error_details", "last_assistant_message", "custom_instructions")
_PATIENCE_SECONDS = 1


def read_input(descriptor: int) -> dict[str, object]:
    """Returns at the end of the JSON object, as a caller may leave the pipe open."""
    content, deadline = bytearray(), time.monotonic() + _PATIENCE_SECONDS
    while select.select([descriptor], [], [], max(deadline - time.monotonic(), 0))[0]:
        if not (chunk := os.read(descriptor, 1 << 20)):
            break
        content += chunk
        if chunk.rstrip().endswith(b"}"):
            with suppress(ValueError):
                return dict(json.loads(content))
    raise FactbusError("expected the hook's JSON object on standard input; --snippet shows how to install it")


def event_of(hook: dict[str, object], *, include_text: bool = False) -> dict[str, object] | None:
    """None for a hook that has no event type."""
    # Text that was cut inside an emoji arrives with half of a surrogate pair.
    text = {key: value.encode(errors="replace").decode() for key, value in hook.items() if type(value) is str}
    if not text.get("session_id") or "hook_event_name" not in text:
        raise FactbusError("the hook's input needs session_id and hook_event_name")
    if text["hook_event_name"] not in HOOKS:
        return None
    name, fields = HOOKS[text["hook_event_name"]]
    if name == "session.start" and text.get("source") in ("resume", "compact"):
        name = "session.resume"
    picked = {key: key for key in (*_SESSION, *(_TEXT if include_text else ()))} | fields
    payload = given({key: text.get(field) or None for key, field in picked.items()})
    if name.startswith("agent."):
        payload.setdefault("agent", SOURCE)
    correlation_id = uuid4_of(hashlib.sha256(f"{SOURCE}\n{text['session_id']}".encode()).digest())
    return {**named(name), "correlation_id": correlation_id, "payload": payload}


def snippet(command: str) -> str:
    """For `settings.json`. Exit status 2 would block Claude Code, so even a usage error is masked."""
    handlers = [{"hooks": [{"type": "command", "command": f"{command} || true", "timeout": 5}]}]
    return json.dumps({"hooks": dict.fromkeys(HOOKS, handlers)}, indent=2)
