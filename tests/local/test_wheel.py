"""The built wheel, installed and used outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from factbus.toolchain import uv

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_base_install_is_lean_and_the_extra_makes_a_new_project_synthesize(tmp_path):
    venv, pins = tmp_path / "venv", CHECKOUT / "requirements" / "dev.txt"
    uv("build", "--wheel", "--out-dir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("*.whl")
    uv("venv", venv, "--python", sys.executable, "--no-project")

    def factbus(*arguments):
        command = [venv / "bin" / "factbus", *arguments]
        return subprocess.run(command, cwd=tmp_path / "project", capture_output=True, text=True)

    uv("pip", "install", "--python", venv, "--constraint", pins, wheel)
    installed = {path.name for path in venv.glob("lib/*/site-packages/*")}
    assert "factbus" in installed
    assert not installed & {"aws_cdk", "ministack", "functions", "infra", "config", "requirements"}
    assert list(venv.glob("lib/*/site-packages/factbus/py.typed"))
    assert list(venv.glob("lib/*/site-packages/factbus-*.dist-info/licenses/LICENSE"))
    (tmp_path / "project").mkdir()
    for command in ("dev", "demo", "synth"):
        refused = factbus(command)
        (line,) = (refused.stdout + refused.stderr).splitlines()
        assert "needs the `infra` extra" in line

    uv("pip", "install", "--python", venv, "--constraint", pins, f"{wheel}[infra]")
    for arguments in (["init", "."], ["synth", "--stage", "prod"]):
        done = factbus(*arguments)
        assert done.returncode == 0, done.stderr
    template = json.loads((tmp_path / "project/cdk.out/factbus-prod.template.json").read_text())
    assert template["Resources"]["FactbusBus53DA8A8F"]["Properties"]["Name"] == "factbus-prod"
    artifacts = json.loads((tmp_path / "project/cdk.out/manifest.json").read_text())["artifacts"]
    assert "factbus-prod" in artifacts
    assert "cdk:feature-flag-report" not in {each["type"] for each in artifacts.values()}
