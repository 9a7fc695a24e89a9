"""Runs a command so that neither it nor its children outlive this process, even if this one is killed.

A small keeper process stands between the two. It holds a pipe from us, which the kernel closes when we die.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

_GRACE_SECONDS = 60  # the emulator saves its state as it stops


class Leashed:
    """The command's output is appended to `log`."""

    def __init__(self, command: Sequence[str | Path], *, env: Mapping[str, str], log: Path) -> None:
        with log.open("ab") as output:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__, *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=env,
                cwd=log.parent,
                start_new_session=True,  # Ctrl-C reaches us alone, and we stop things in order
            )

    @property
    def running(self) -> bool:
        return self._keeper.poll() is None

    def wait(self) -> int:
        try:
            return self._keeper.wait()
        finally:
            self.stop()

    def stop(self) -> None:
        assert self._keeper.stdin is not None
        self._keeper.stdin.close()
        self._keeper.wait()


def _keep(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)

    def stop_when_let_go() -> None:
        os.read(0, 1)
        child.terminate()
        threading.Event().wait(_GRACE_SECONDS)
        child.kill()

    threading.Thread(target=stop_when_let_go, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    status = child.wait()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    return status


if __name__ == "__main__":
    sys.exit(_keep(sys.argv[1:]))
