"""Packs an agent's folder, and the libraries in its requirements.txt, as a layer."""

import shutil
import sys
import tempfile
from pathlib import Path

from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from factbus.config.folder import FILES
from factbus.errors import FactbusError
from factbus.infra.target import Target
from factbus.shipped import shipped
from factbus.toolchain import cached, uv

_LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "venv", "node_modules", "cdk.out", *FILES.values())


def code_layer(
    scope: Construct, name: str, handler: str, folder: Path, target: Target
) -> lambda_.LayerVersion:
    if not folder.is_dir():
        raise FactbusError(f"{name}'s `code` is {folder}, which is not a folder")
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "python")
        if (requirements := folder / "requirements.txt").exists():
            shutil.copytree(_libraries(requirements, target), site)
        shutil.copytree(folder, site, ignore=_LEFT_OUT, dirs_exist_ok=True)
        module = handler.partition(":")[0].partition(".")[0]
        if not (site / module).is_dir() and not (site / f"{module}.py").exists():
            raise FactbusError(
                f"{name}'s handler {handler}: {folder} has no {module}.py; set `code` to its folder"
            )
        return lambda_.LayerVersion(scope, "Code", code=lambda_.Code.from_asset(scratch))


def _libraries(requirements: Path, target: Target) -> Path:
    # Layers unpack over each other, so a library that factbus also uses must be of the same version.
    pins = shipped("requirements") / "functions.txt"

    def build(home: Path) -> None:
        uv(
            *(
                "pip",
                "install",
                "--requirement",
                requirements,
                "--constraint",
                pins,
                "--only-binary",
                ":all:",
            ),
            *("--target", home / "site", "--python", sys.executable, "--python-version", target.python),
            *(("--python-platform", target.wheel_platform) if target.wheel_platform else ()),
        )
        (home / "site").mkdir(exist_ok=True)

    key = (requirements.read_bytes(), pins.read_bytes(), target.python, target.wheel_platform)
    return cached("agent", repr(key), build) / "site"
