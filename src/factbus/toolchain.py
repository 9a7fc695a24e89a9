"""What a deploy needs from this machine: the `infra` extra, Node, uv, and a cache for what they build."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from factbus.errors import FactbusError


def require_deploy_tools() -> None:
    if not all(map(find_spec, ("aws_cdk", "uv", "watchfiles"))):
        raise FactbusError(
            "this command needs the `infra` extra: install factbus again with it, "
            "as in `pip install '.[infra]'` in a clone"
        )
    if not (shutil.which("node") and shutil.which("npx")):
        raise FactbusError("the AWS CDK needs Node: install Node 20 or later, with `node` and `npx` on PATH")


def uv(*arguments: str | Path) -> str:
    """Runs uv and returns what it printed."""
    done = subprocess.run(
        [sys.executable, "-m", "uv", *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        raise FactbusError(f"`uv {arguments[0]} {arguments[1]}` failed:\n{done.stderr.strip()}")
    return done.stdout.strip()


def cached(name: str, key: str, build: Callable[[Path], None]) -> Path:
    """A folder in the user's cache that `build` fills once for each key, however many processes ask."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "factbus"
    folder = root / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    finished = folder / ".finished"
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            finished.touch()
    return folder
