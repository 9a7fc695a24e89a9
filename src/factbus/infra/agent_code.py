"""Packs an agent's folder, and the libraries in its requirements.txt, as a layer."""

import re
import shutil
import tempfile
from pathlib import Path

from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from factbus.config.folder import FILES
from factbus.errors import FactbusError
from factbus.infra.bundle import install_wheels
from factbus.infra.target import Target
from factbus.shipped import shipped
from factbus.toolchain import cached

_BOTO_IMPORT = re.compile(rb"\b(import|from)\b.*\bboto(3|core)\b")
_LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "venv", "node_modules", "cdk.out", *FILES.values())


def code_layer(
    scope: Construct, name: str, handler: str, folder: Path, target: Target
) -> lambda_.LayerVersion:
    if not folder.is_dir():
        raise FactbusError(f"{name}'s `code` is {folder}, which is not a folder")
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "python")
        shutil.copytree(folder, site, ignore=_LEFT_OUT)
        if libraries := _libraries(folder / "requirements.txt", target, whole_sdk=_imports_boto(site)):
            shutil.copytree(libraries, site, dirs_exist_ok=True)
            shutil.copytree(folder, site, ignore=_LEFT_OUT, dirs_exist_ok=True)  # its own files win
        module = handler.partition(":")[0].partition(".")[0]
        if not (site / module).is_dir() and not (site / f"{module}.py").exists():
            raise FactbusError(
                f"{name}'s handler {handler}: {folder} has no {module}.py; set `code` to its folder"
            )
        return lambda_.LayerVersion(scope, "Code", code=lambda_.Code.from_asset(scratch))


def _imports_boto(site: Path) -> bool:
    return any(_BOTO_IMPORT.search(source.read_bytes()) for source in site.rglob("*.py"))


def _libraries(requirements: Path, target: Target, *, whole_sdk: bool) -> Path | None:
    """The shared layer hides Lambda's own SDK, and knows only the services that factbus calls."""
    listed = requirements.read_bytes() if requirements.exists() else b""
    wanted = [*(["--requirement", str(requirements)] if listed else []), *(["boto3"] if whole_sdk else [])]
    if not wanted:
        return None
    # Layers unpack over each other, so a library that factbus also uses must be of the same version.
    pins = shipped("requirements") / "functions.txt"

    def build(home: Path) -> None:
        install_wheels(home / "site", target, *wanted, "--constraint", pins)
        (home / "site").mkdir(exist_ok=True)

    key = (listed, whole_sdk, pins.read_bytes(), target.python, target.wheel_platform)
    return cached("agent", repr(key), build) / "site"
