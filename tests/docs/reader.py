"""Types the manual's shell examples into bash, with a home folder of its own."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.docs.pages import CHECKOUT, Page


def example(page, containing):
    (script,) = (each for each in Page(CHECKOUT / page).blocks("sh") if containing in each)
    return script


def lines(page, containing):
    return example(page, containing).splitlines()


class Reader:
    def __init__(self, home, **env):
        self._home = home
        self.folder = CHECKOUT
        self.set_up = []
        """The lines that each new terminal starts with."""
        path = os.pathsep.join([str(Path(sys.executable).resolve().parent), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path, "FACTBUS_SPOOL": str(home / "spool"), **env}

    def command(self, script):
        # HOME stays, as the caches and the package managers' settings are there.
        script = "\n".join([*self.set_up, script]).replace("~/", f"{shlex.quote(str(self._home))}/")
        return ["bash", "-e", "-o", "pipefail", "-c", script]

    def types(self, script, fills_in=None, input=""):
        """Returns its output. `fills_in` gives what stands in place of words such as `ID`."""
        for word, value in (fills_in or {}).items():
            script = script.replace(word, value)
        done = subprocess.run(
            self.command(script),
            cwd=self.folder,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
            timeout=280,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout
