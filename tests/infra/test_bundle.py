"""What goes into the functions."""

import ast
import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import botocore.session
import pytest
from aws_cdk import Stack
from botocore.loaders import Loader

from factbus.infra import Target, bundle, sdk_models
from factbus.infra.agent_code import code_layer
from tests.infra.synthesis import new_app


@pytest.fixture(scope="module")
def code():
    return bundle.function_code(Target.MINISTACK)


def test_an_unchanged_checkout_gives_the_same_bytes_so_a_deploy_changes_nothing(code):
    assert bundle.function_code(Target.MINISTACK) == code


def test_the_code_holds_the_handlers_with_unchecked_bytecode_and_no_tooling(code):
    archive = zipfile.ZipFile(io.BytesIO(code))
    assert not [name for name in archive.namelist() if re.match("factbus/(cli|infra|local)/", name)]
    bytecode = archive.read(f"functions/__pycache__/ingest.{sys.implementation.cache_tag}.pyc")
    assert bytecode[4:8] == b"\x01\0\0\0"  # PEP 552: by hash, and not checked


def test_every_service_that_the_code_calls_has_its_model(code):
    archive = zipfile.ZipFile(io.BytesIO(code))
    sources = b"\n".join(archive.read(name) for name in archive.namelist() if name.endswith(".py"))
    called = set(re.findall(r'clients\["([a-z0-9-]+)"\]', sources.decode()))
    assert "dynamodb" in called
    assert called <= sdk_models.SERVICES


def test_the_handlers_import_nothing_that_the_bundle_lacks(code, tmp_path):
    zipfile.ZipFile(io.BytesIO(code)).extractall(tmp_path)
    zipfile.ZipFile(bundle.dependency_layer(Target.MINISTACK)).extractall(tmp_path)
    imports = [
        ast.unparse(node)
        for handler in tmp_path.glob("functions/*.py")
        for node in ast.parse(handler.read_text()).body
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert len(imports) > 5
    script = "\n".join(["import sys", "sys.path[:0] = ['.', 'python']", *imports])
    done = subprocess.run([sys.executable, "-IS", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_layer_for_aws_is_built_for_arm_and_python_313_whatever_this_machine_is():
    archive = zipfile.ZipFile(bundle.dependency_layer(Target.AWS))
    binaries = [name for name in archive.namelist() if name.endswith(".so")]
    assert len(binaries) >= 3
    for name in binaries:
        assert archive.read(name)[18:20] == b"\xb7\x00", name  # ELF's e_machine for AArch64
        assert "cpython-313" in name or "abi3" in name
    assert all(".cpython-313." in name for name in archive.namelist() if name.endswith(".pyc"))
    assert sum(each.file_size for each in archive.infolist()) < 100_000_000  # Lambda takes 250 MB


@pytest.mark.parametrize(("source", "has_models"), [("import os, boto3", True), ("import os", False)])
def test_an_agent_that_imports_boto_can_call_any_service(tmp_path, source, has_models):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "scribe.py").write_text(source)
    code_layer(Stack(new_app(tmp_path / "out")), "scribe", "scribe:handle", tmp_path / "code", Target.AWS)
    (site,) = tmp_path.glob("out/asset.*/python")
    assert (site / "botocore/data/bedrock-runtime").is_dir() == has_models


def test_trimmed_models_still_make_every_client_and_no_other_copy_is_touched(tmp_path, monkeypatch):
    whole, data = Path(botocore.__file__).parent / "data", tmp_path / "data"
    unwanted = {each.name for each in whole.glob("*/")} - sdk_models.SERVICES
    shutil.copytree(
        whole, tmp_path / "cache", ignore=lambda folder, _: unwanted if Path(folder) == whole else ()
    )
    shutil.copytree(tmp_path / "cache", data, copy_function=os.link)
    sdk_models.trim_models(data)
    assert (tmp_path / "cache/endpoints.json").read_bytes() == (whole / "endpoints.json").read_bytes()
    assert (data / "endpoints.json").stat().st_size < (whole / "endpoints.json").stat().st_size / 5
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    plain, trimmed = botocore.session.Session(), botocore.session.Session()
    trimmed.register_component("data_loader", Loader([str(data)], include_default_search_paths=False))
    for service in sdk_models.SERVICES:
        ours, theirs = (each.create_client(service, "eu-west-1").meta for each in (trimmed, plain))
        assert (ours.endpoint_url, ours.method_to_api_mapping) == (
            theirs.endpoint_url,
            theirs.method_to_api_mapping,
        )
