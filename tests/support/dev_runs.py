"""Runs `factbus dev`."""

import subprocess
from contextlib import contextmanager

import psutil

from factbus.local import Deployment
from tests.support.deployed import Deployed
from tests.support.waiting import wait_until


@contextmanager
def developing(command, folder, receiver, env=None):
    """Yields its stack, and logs to `folder / "output"`. Afterwards it must end, and leave nothing."""
    env_file, output = folder / ".factbus" / "env", folder / "output"
    with output.open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        wait_until(lambda: env_file.exists() or process.poll() is not None, "the env file", timeout=300)
        assert process.poll() is None, output.read_text()
        aws_env = dict(line.split("=", 1) for line in env_file.read_text().splitlines())
        yield Deployed(Deployment(folder / "config", env_file.parent, "dev", aws_env), receiver)
        family = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.terminate()
        status = process.wait(90)
    assert status == 0, output.read_text()
    wait_until(lambda: not any(map(psutil.Process.is_running, family)), "its processes to end", timeout=20)
    assert not env_file.exists()
