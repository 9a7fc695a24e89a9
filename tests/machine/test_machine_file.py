"""machine.yaml alone says what may run, and its mistakes are named by line."""

from pathlib import Path

import pytest

from factbus.config import ConfigError, check_folder, load_config
from factbus.config.machine_file import check_machine
from factbus.machine.callers import machine_caller
from factbus.worker.duties import find_duties
from tests.support.deployed import write_config

EXAMPLE = Path(__file__).parents[2] / "examples" / "conductor" / "config"


@pytest.fixture
def folder(tmp_path):
    return write_config(tmp_path, "", EXAMPLE)


def test_a_machine_serves_only_what_it_declares(folder):
    config = load_config(folder)
    assert [name for name in config.consumers if machine_caller(name, folder, config)] == [
        "conductor",
        "test-gate",
    ]
    report = check_machine(folder, config)
    assert report.errors == report.warnings == ()
    (folder / "machine.yaml").unlink()
    assert not any(machine_caller(name, folder, config) for name in config.consumers)


def test_the_config_that_is_applied_can_hold_no_command_and_no_path(folder):
    assert "gate.sh" not in load_config(folder).to_json()
    write_config(folder, "", folder, consumers={"test-gate": {"type": "action", "run": {"command": ["x"]}}})
    assert any("test-gate.run: is not a known key" in each.message for each in check_folder(folder).errors)


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("run: {command: make test}", "must be a list"),
        ("run: {command: [chmod, 0644, a]}", "command.1: must be text; give one value, in quotes"),
        ("run: {command: [make], env: {PYTHON: 3.10}}", "in quotes"),
        ("run: {command: ['{{payload.program}}']}", "the program cannot come from the event"),
        ("run: {command: [ls, '--{{payload.x}}']}", "could name an option"),
        ("run: {command: [/bin/bash, -lc, 'echo {{payload.x}}']}", "would run as code"),
        ("run: {command: [env, python3, '{{payload.x}}']}", "would run as code"),
        ("run: {command: [ls], folder: '{{payload.cwd}}'}", "cannot come from the event"),
        ("write: {folder: a, path: ../b}", "must be a file inside `folder`"),
        ("write: {folder: a, path: /b}", "must be a file inside `folder`"),
        ("remember: {key: '{{paylod.x}}'}", "did you mean payload?"),
        ("remember: {key: '{payload.x}'}", "broken placeholder"),
        ("remember: {key: {{payload.x}}}", "put quotes around"),
        ("remeber: {key: x}", "did you mean remember?"),
        ("{run: {command: [ls]}, remember: {key: x}}", "exactly one of"),
        ("operations: [{set: a}]", "set needs a value"),
        ("operations: [{increment: a, value: 2}]", "increment takes no value"),
        ("operations: [{increment: a, by: two}]", "must be a number"),
        ("operations: [{increment: _factbus.v}]", "outside _factbus"),
        ("operations: [{increment: a, match: {events: a.b, payload: {x: [{near: 1}]}}}]", "near"),
    ],
)
def test_a_mistake_stops_the_worker_and_names_its_line(folder, declaration, message):
    section = "conductors" if declaration.startswith("operations") else "actions"
    (folder / "machine.yaml").write_text(f"{section}:\n  it:\n    {declaration}\n")
    with pytest.raises(ConfigError, match=r"machine\.yaml:[23]: ") as raised:
        machine_caller("conductor", folder, load_config(folder))
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("operations", "said"), [("[{set: a}]", "set needs a value"), ("[]", "not be empty")]
)
def test_a_list_is_called_empty_only_if_it_is(folder, operations, said):
    (folder / "machine.yaml").write_text(f"conductors:\n  it:\n    operations: {operations}\n")
    [error] = check_machine(folder).errors
    assert said in error.message


def test_a_script_may_take_event_text_as_its_arguments(action):
    it = action({"run": {"command": ["sh", "-c", 'printf %s "$1"', "sh", "{{payload.text}}"]}})
    assert it.send({"text": "$(echo no)"}).result == '"$(echo no)"'


def test_a_worker_warns_of_names_that_the_config_lacks_and_serves_the_rest(folder, caplog):
    file = folder / "machine.yaml"
    file.write_text(file.read_text().replace("test-gate:", "test-gait:").replace("governance.*", "govern.*"))
    assert [duty.name for duty in find_duties(None, folder, load_config(folder))] == ["conductor"]
    assert "did you mean test-gate?" in caplog.text and "govern.* matches no event type" in caplog.text
