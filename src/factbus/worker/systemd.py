"""Fills in the systemd unit that keeps `factbus work` running."""

import math
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template

# None of these is a secret, which matters because any user of the machine can read a unit's environment.
_CARRIED = (
    "PATH",
    "AWS_PROFILE",
    "AWS_DEFAULT_REGION",
    "AWS_REGION",
    "AWS_ENDPOINT_URL",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
)
_SETTLING_SECONDS = 60
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"})


def unit_text(command: Sequence[str], environ: Mapping[str, str], longest_work_seconds: float) -> str:
    carried = (f"{name}={environ[name]}" for name in _CARRIED if environ.get(name))
    return Template((files("factbus.worker") / "factbus-work.service").read_text()).substitute(
        command=" ".join(_quoted(word).replace("$", "$$") for word in command),
        environment=" ".join(map(_quoted, ["PYTHONUNBUFFERED=1", *carried])),
        stop_seconds=math.ceil(longest_work_seconds) + _SETTLING_SECONDS,
    )


def _quoted(word: str) -> str:
    return f'"{word.translate(_ESCAPES)}"'
