import json
import re
from pathlib import Path

import jsonschema_rs
import pytest
import yaml
from typer.testing import CliRunner

from factbus.cli.app import build_app
from factbus.config import check_folder
from factbus.config.event_files import read_events
from factbus.domain.builtin_types import BUILTIN_TYPES
from tests.support.small_configs import ENVELOPE


def factbus(*words, stdin=None):
    return CliRunner().invoke(build_app(words[0]), list(map(str, words)), stdin, catch_exceptions=False)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    path = tmp_path_factory.mktemp("project")
    assert factbus("init", path).exit_code == 0
    return path


def explained(project, file, stdin=None):
    return json.loads(factbus("explain", file, "--config", project / "config", "--json", stdin=stdin).stdout)


def test_a_new_project_has_no_error_and_no_warning(project):
    report = json.loads(factbus("check", "--config", project / "config", "--json").stdout)
    assert (report["valid"], report["errors"], report["warnings"]) == (True, [], [])
    assert json.loads((project / "cdk.json").read_text())["app"] == "factbus synth"


def test_every_starter_type_has_a_valid_sample_that_can_be_sent_again(project):
    types = check_folder(project / "config").config.event_types
    own = {name for name in types if name.split(".")[0] not in BUILTIN_TYPES}
    files = [project / "events" / f"{name}.json" for name in own]
    told = explained(project, "-", "".join(file.read_text() for file in files))
    assert len(own) == 50
    assert {each["event"] for each in told if each["valid"]} == own
    assert not any("id" in each.detail for file in files for each in read_events(file))


def test_explain_shows_what_each_consumer_would_receive(project):
    [told] = explained(project, project / "events/security.vulnerability_found.json")
    assert told["routes"] == ["critical-vulnerabilities", "security-events"]
    assert told["consumers"] == ["immediate-alert", "security-response"]
    alert, response = told["deliveries"]
    assert (alert["priority"], alert["sla_seconds"]) == ("high", 5)
    assert response["payload"].keys() - alert["payload"].keys() == {"stack_trace"}


def test_one_invalid_event_hides_no_other(project):
    events = [ENVELOPE | {"type": "fial"}, 7, ENVELOPE | {"category": "system"}, ENVELOPE]
    assert [each["valid"] for each in explained(project, "-", json.dumps(events))] == [False] * 3 + [True]


def test_explain_says_when_emit_would_fill_in_what_is_missing(project):
    events = [{"category": "agent", "type": "fail", "payload": {}}, ENVELOPE | {"type": "fial"}]
    told = explained(project, "-", json.dumps(events))
    assert ["`factbus emit` fills in" in each["reason"] for each in told] == [True, False]


def test_event_text_cannot_steer_the_terminal(project):
    event = json.dumps(ENVELOPE | {"payload": {"error": "\x1b[2J\x9b\u202e"}})
    shown = factbus("explain", "-", "--config", project / "config", stdin=event).stdout
    assert "\\u001b[2J\\u009b\\u202e" in shown


def test_check_fails_on_an_error(folder):
    result = factbus("check", "--config", folder.edit("[pager]", "[pagr]").path)
    assert result.exit_code == 1
    assert "routing-rules.yaml:5" in result.stderr


def test_check_reads_machine_yaml_too(tmp_path):
    factbus("init", tmp_path)
    (tmp_path / "config/machine.yaml").write_text("actions:\n  it: {run: {command: make test}}\n")
    result = factbus("check", "--config", tmp_path)
    assert result.exit_code == 1 and "machine.yaml:2" in result.stderr and "is valid" not in result.stdout


def test_a_filter_that_a_nullable_field_can_never_pass_is_warned_of(tmp_path):
    factbus("init", tmp_path)
    with (tmp_path / "config/routing-rules.yaml").open("a") as routes:
        routes.write("  - {name: r, match: {events: git.pr_open, payload: {number: ['7']}}, to: []}\n")
    assert "number is always a number" in factbus("check", "--config", tmp_path).stderr


def test_a_project_stands_for_its_config_folder(project):
    assert json.loads(factbus("check", "--config", project, "--json").stdout)["folder"] == f"{project}/config"


def test_the_version_is_the_changelogs_latest():
    latest = re.search(r"(?m)^## (\S+)", (Path(__file__).parents[2] / "CHANGELOG.md").read_text())[1]
    assert factbus("--version").stdout == f"factbus {latest}\n"


def test_a_shell_can_complete_a_command():
    asking = {"_FACTBUS_COMPLETE": "complete_bash", "COMP_WORDS": "factbus dlq re", "COMP_CWORD": "2"}
    assert CliRunner().invoke(build_app(), env=asking, prog_name="factbus").stdout == "replay\n"


def test_init_never_overwrites(tmp_path):
    (tmp_path / "cdk.json").write_text("mine")
    assert "Left alone 1" in factbus("init", tmp_path).stdout
    assert (tmp_path / "cdk.json").read_text() == "mine"


@pytest.mark.parametrize("name", ["taxonomy", "routing-rules", "workflow-registry", "settings", "machine"])
def test_an_editor_accepts_the_starter_and_flags_an_unknown_key(project, name):
    schema = json.loads((project / f"config/schemas/{name}.json").read_text())
    assert schema == json.loads(factbus("schema", name).stdout)
    document = json.loads(json.dumps(yaml.safe_load((project / f"config/{name}.yaml").read_text())))
    jsonschema_rs.validate(schema, document)
    assert not jsonschema_rs.is_valid(schema, document | {"typo": 1})


def test_the_manuals_example_is_a_valid_config(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```yaml\n# (\S+\.yaml)\n(.*?)```", manual, re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    report = check_folder(tmp_path, {})
    assert (report.errors, report.warnings) == ((), ())
