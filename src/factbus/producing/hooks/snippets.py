"""What installs a hook, with its destination pinned: a hook runs in whatever shell its tool was given."""

import os
import shlex
import sys
from pathlib import Path

from factbus.aws.manifest import stage_from_environment
from factbus.aws.region import configured_region
from factbus.domain.names import Names
from factbus.errors import FactbusError
from factbus.producing.destination import KEY_ID
from factbus.producing.hooks import claude_code, git

Pins = dict[str, str | None]


def snippet_for(tool: str, chosen: Pins, *, include_text: bool) -> tuple[str, str | None]:
    """The snippet, and a warning if something could not be pinned."""
    pins = _from_file(chosen) if chosen["env_file"] else _from_environment(chosen)
    words = [*_program(), "hook", tool, *["--include-text"] * include_text]
    for name, value in pins.items():
        words += [f"--{name.replace('_', '-')}", value] if value else []
    warning = None
    if not (pins["profile"] or pins["env_file"]):
        warning = (
            "the AWS keys come from this shell, and no secret is written into a hook, so it will use its "
            "caller's: pin them with --profile, or for `factbus dev` with --env-file"
        )
    return (git if tool == "git" else claude_code).snippet(shlex.join(words)), warning


def _program() -> list[str]:
    """By its full path, as an editor that runs git may have another PATH."""
    script = Path(sys.argv[0]).absolute()
    return [str(script)] if script.name == "factbus" else [sys.executable, "-P", "-m", "factbus"]


def _from_file(chosen: Pins) -> Pins:
    if any(value for name, value in chosen.items() if name != "env_file"):
        raise FactbusError("--env-file names the whole destination: leave out the other options")
    return chosen | {"env_file": str(Path(chosen["env_file"] or "").resolve(strict=True))}


def _from_environment(chosen: Pins) -> Pins:
    profile, endpoint = chosen["profile"], chosen["endpoint"]
    if not profile:
        endpoint = endpoint or os.environ.get("AWS_ENDPOINT_URL")
        if not os.environ.get(KEY_ID):
            profile = os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE") or "default"
    region = chosen["region"] or configured_region(None if profile == "default" else profile)
    if not region:
        raise FactbusError("no AWS region to pin: pass --region")
    stage = Names(chosen["stage"] or stage_from_environment()).stage
    return chosen | {"stage": stage, "region": region, "profile": profile, "endpoint": endpoint}
