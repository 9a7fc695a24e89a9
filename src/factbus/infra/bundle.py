"""Packs the functions' code and its dependencies without Docker. Equal inputs give equal bytes."""

import io
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import factbus
from factbus.errors import FactbusError
from factbus.infra import sdk_models
from factbus.infra.target import Target
from factbus.shipped import shipped
from factbus.toolchain import cached, uv

_NOT_IN_FUNCTIONS = ("cli", "infra", "local", "_shipped")


@cache
def interpreter(target: Target) -> str | None:
    """A Python whose bytecode the target accepts, if this machine has one."""
    if target.python == Target.MINISTACK.python:
        return sys.executable
    try:
        return uv("python", "find", "--no-project", "--no-python-downloads", f"cpython@{target.python}")
    except FactbusError:
        return None


def dependency_layer(target: Target) -> Path:
    """A zip of the pinned libraries. It is built once and kept in the user's cache."""
    pins = shipped("requirements") / "functions.txt"

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            _install(pins, Path(scratch, "python"), target)
            (folder / "layer.zip").write_bytes(_pack(Path(scratch), target, mounted_at="/opt"))

    machine = target.wheel_platform or (sys.platform, platform.machine())
    recipe = [Path(file).read_text() for file in (pins, __file__, sdk_models.__file__)]
    key = (recipe, target.python, machine, bool(interpreter(target)))
    return cached("layer", repr(key), build) / "layer.zip"


def function_code(target: Target) -> bytes:
    """A zip of every handler and of factbus itself. Nothing in it depends on the config."""
    package = Path(factbus.__file__).parent
    litter = shutil.ignore_patterns("__pycache__", ".*")

    def unwanted(folder: str, names: list[str]) -> set[str]:
        return litter(folder, names) | set(_NOT_IN_FUNCTIONS if Path(folder) == package else ())

    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(package, Path(scratch, "factbus"), ignore=unwanted)
        shutil.copytree(shipped("functions"), Path(scratch, "functions"), ignore=litter)
        return _pack(Path(scratch), target, mounted_at="/var/task")


def install_wheels(site: Path, target: Target, *wanted: str | Path) -> None:
    """For the target's Python and processor. `wanted` are arguments of `uv pip install`."""
    uv(
        *("pip", "install", *wanted, "--target", site, "--only-binary", ":all:"),
        *("--python", sys.executable, "--python-version", target.python),
        *(("--python-platform", target.wheel_platform) if target.wheel_platform else ()),
    )


def _install(pins: Path, site: Path, target: Target) -> None:
    install_wheels(site, target, "--requirement", pins, "--no-deps")
    sdk_models.trim_models(site / "botocore" / "data")
    # Scripts, and the records that hash them, hold this machine's paths.
    shutil.rmtree(site / "bin", ignore_errors=True)
    for record in site.glob("*.dist-info/RECORD"):
        record.unlink()


def _pack(folder: Path, target: Target, *, mounted_at: str) -> bytes:
    if python := interpreter(target):
        # A zip does not keep exact times, and Lambda cannot write bytecode, so it must pass unchecked.
        options = ("-q", "--invalidation-mode", "unchecked-hash", "-s", str(folder), "-p", mounted_at)
        done = subprocess.run(
            [python, "-m", "compileall", *options, str(folder)],
            env={**os.environ, "PYTHONHASHSEED": "0", "PYTHONPYCACHEPREFIX": "", "PYTHONOPTIMIZE": ""},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise FactbusError(f"Python {target.python} cannot compile the functions:\n{done.stdout}")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
