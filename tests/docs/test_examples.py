"""The manual's YAML passes `check`, and its Python runs against the config that its page builds."""

import ast
import json

import jsonschema_rs
import pytest

from factbus import Publisher
from factbus.aws.clients import Clients
from factbus.config import check_folder, load_config
from factbus.config.editor_schemas import editor_schema
from factbus.config.machine_file import check_machine
from factbus.domain.names import DEFAULT_SIGNING_SECRET
from factbus.operations.deployment import install
from tests.docs.page_config import write_page_config
from tests.docs.pages import CHECKOUT, PAGES, Page, for_each
from tests.support.deployed import event
from tests.support.in_process import MANIFEST, in_process
from tests.support.receiver import Receiver

DEPLOYING, LOCAL = Page(CHECKOUT / "docs/deploying.md"), Page(CHECKOUT / "docs/local.md")


@for_each(page for page in PAGES if page.blocks("yaml"))
def test_the_yaml_passes_the_check(page, tmp_path):
    folder = write_page_config(page, tmp_path / "config")
    report = check_folder(folder, {})
    assert [each.message for each in (*report.errors, *check_machine(folder, report.config).errors)] == []


@for_each(page for page in PAGES if page.blocks("yaml"))
def test_an_editor_accepts_the_yaml(page, tmp_path):
    for path in write_page_config(page, tmp_path / "config").glob("*.yaml"):
        jsonschema_rs.validate(editor_schema(path.name), json.loads(path.read_text()))


@pytest.fixture
def bus(moto_endpoints, monkeypatch, tmp_path):
    """What a `Publisher` finds by the environment."""
    monkeypatch.setenv("FACTBUS_MANIFEST", json.dumps(vars(MANIFEST)))
    with Receiver() as receiver, in_process(tmp_path / "base", receiver) as bus:
        monkeypatch.setattr(Clients, "__getitem__", lambda _, service: bus.clients[service])
        yield bus


def a_signed_call(bus):
    bus.put(event("test.single"))
    bus.run()
    [call] = bus.receiver.calls("/alpha")
    return {"key": bus.stack.secrets.get(DEFAULT_SIGNING_SECRET), "body": call.body, "headers": call.headers}


@for_each(page for page in PAGES if page.blocks("python") and page not in (DEPLOYING, LOCAL))
def test_the_python_runs_and_publishes_nothing_that_is_refused(page, bus, tmp_path):
    taken_for_granted = {"Publisher": Publisher, **a_signed_call(bus)}
    scribe = {"type": "agent", "registry": "operations"}
    install(bus.stack, load_config(write_page_config(page, tmp_path / "config", scribe=scribe), {}))
    bus.restart_functions()
    for code in page.blocks("python"):
        exec(code, taken_for_granted)
    bus.ingest()
    assert [each.reason for each in bus.letters()] == []


@pytest.mark.slow
def test_the_cdk_example_synthesizes(tmp_path, monkeypatch):
    from aws_cdk import Stack
    from aws_cdk import aws_iam as iam

    from tests.infra.synthesis import Templates, new_app

    monkeypatch.chdir(CHECKOUT)
    app = new_app(tmp_path)
    stack = Stack(app, "Mine")
    roles = {
        name: iam.Role(stack, name, assumed_by=iam.AccountRootPrincipal())
        for name in ("scanner_function", "on_call_role")
    }
    [code] = DEPLOYING.blocks("python")
    exec(code, {"stack": stack, **roles})
    assert Templates(app).named("AWS::Events::EventBus", "Name").keys() == {"factbus-prod"}


def test_the_example_that_starts_an_emulator_calls_what_exists():
    from factbus.local import LocalStack

    [code] = LOCAL.blocks("python")
    tree = ast.parse(code)
    exec("\n".join(ast.unparse(each) for each in tree.body if isinstance(each, ast.ImportFrom)), {})
    calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    methods = {each.attr for each in calls if isinstance(each, ast.Attribute)}
    assert set() < methods <= set(dir(LocalStack))
