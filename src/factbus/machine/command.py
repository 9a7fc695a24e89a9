"""The action that runs a command."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from factbus.domain import jsontext, limits
from factbus.domain.answer import Answer
from factbus.domain.config.action import CommandAction
from factbus.domain.confinement import arguments, without_nul
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event
from factbus.domain.results import bounded_result, too_large_result
from factbus.domain.templates import fields_of, filled_text
from factbus.producing.cause import CAUSATION_VARIABLE, CORRELATION_VARIABLE

_GRACE_SECONDS = 2


def run_command(
    action: CommandAction, folder: Path, timeout: float, delivery: Delivery, event: Event
) -> Answer:
    fields = fields_of(event, str(delivery.key))
    program, *rest = arguments(action.command, fields)
    environment = {
        **os.environ,
        **{name: without_nul(filled_text(each, fields), f"env.{name}") for name, each in action.env.items()},
        CORRELATION_VARIABLE: event.correlation_id,
        CAUSATION_VARIABLE: event.id or "",
        "FACTBUS_DELIVERY_KEY": str(delivery.key),
    }
    # Files, not pipes: a command may ignore its input, or leave a child that holds its output open.
    with TemporaryFile() as stdin, TemporaryFile() as stdout:
        stdin.write(jsontext.dumps(event.detail()) + b"\n")
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                [os.path.expanduser(program), *rest],  # noqa: PTH111 - Path would drop a leading ./
                stdin=stdin,
                stdout=stdout,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            return Answer(kind="failed", detail=f"cannot start {program} in {folder}: {error.strerror}")
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            _end_group(process)
            return Answer(kind="failed", detail=f"{program} ran past {timeout:g} s", processed=True)
        stdout.seek(0)
        output = stdout.read(limits.RESULT_BYTES + 1)
    if status:
        ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        return Answer(kind="failed", detail=f"{program} {ending}", processed=True)
    return Answer(kind="completed", result=_result(output))


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of only zombies
            os.killpg(process.pid, ending)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)


def _result(output: bytes) -> str | None:
    if len(output) > limits.RESULT_BYTES:
        return too_large_result()
    try:
        return bounded_result(jsontext.loads(output))
    except jsontext.JsonError:
        return bounded_result(output.decode(errors="replace").strip() or None)
