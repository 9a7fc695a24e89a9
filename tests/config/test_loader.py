import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from factbus.config import ConfigError, find_folder
from factbus.domain.config import Config
from tests.support.small_configs import SEEDED

EVENTS, URL = "events: [agent.fail]", "url: http://127.0.0.1/page"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: f"# café\n---\n{text}---\n".encode(),
        lambda text: text.replace("[pager]", "pager").replace("[agent.fail]", "agent.fail").encode(),
        lambda text: json.dumps(yaml.safe_load(text)).encode(),
    ],
    ids=["bom", "utf-16", "crlf", "document marks", "one value for a list", "json"],
)
def test_a_file_as_people_save_it_gives_the_clean_files_config(folder, saved):
    clean = folder.report().config.version
    for file in folder.path.iterdir():
        file.write_bytes(saved(file.read_text()))
    assert folder.report().config.version == clean


def test_scalars_are_read_as_yaml_1_2_reads_them(folder):
    folder.edit(
        EVENTS, f"{EVENTS}\n      payload: {{on: [no, 2027-01-02, 12:30, 010, 1e3, True, '1', ~, é]}}"
    )
    expected = {"on": ["no", "2027-01-02", "12:30", 10, 1000.0, True, "1", None, "é"]}
    assert folder.report().config.routes[0].match.payload == expected


def test_another_encoding_is_named(folder):
    (folder.path / "settings.yaml").write_bytes("\n# café\n".encode("cp1252"))
    [error] = folder.said()
    assert error.startswith("settings.yaml:2: not UTF-8")


def test_a_variable_fills_a_value_and_cannot_add_yaml(folder):
    lines = ["description: ${WHO} $${HOME}", "max_in_flight: ${CAP:-4}", "signing_secret: ${KEY}"]
    folder.edit(URL, "\n    ".join([URL, *lines]))
    pager = folder.report(WHO="x\nprivileged: true", CAP="", KEY="007").config.consumers["pager"]
    assert (pager.description, pager.privileged) == ("x\nprivileged: true ${HOME}", False)
    assert (pager.max_in_flight, pager.signing_secret) == (4, "007")


def test_a_base_url_may_end_in_a_slash(folder):
    report = folder.edit(URL, "url: ${BASE}/page").report(BASE="http://127.0.0.1/n8n/")
    assert report.config.consumers["pager"].url == "http://127.0.0.1/n8n/page"


def test_anchors_share_settings(folder):
    folder.edit("consumers:", "x-base: &base {sla_seconds: 2m, type: n8n}\nconsumers:")
    pager = folder.edit(URL, f"{URL}\n    <<: *base").report().config.consumers["pager"]
    assert (pager.sla_seconds, pager.type) == (120, "webhook")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "expands past",
        ),
        ("a: &a [*a]", "no earlier anchor"),
        ("a: " + "[" * 200 + "]" * 200, "nested deeper"),
        ("a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500)), "nested deeper"),
        ("a: !!python/name:os.getcwd", "not supported"),
        ("#" * 9_000_000, "larger than the limit"),
    ],
    ids=["alias bomb", "cycle", "depth", "depth by alias", "tag", "size"],
)
def test_a_file_past_a_limit_is_refused(folder, text, words):
    (folder.path / "taxonomy.yaml").write_text(text)
    [error] = folder.said()
    assert words in error


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("routes:", "```yaml\nroutes:", "routing-rules.yaml:1: a Markdown fence"),
        ("    to:", "\tto:", "routing-rules.yaml:5: a tab cannot indent"),
        ("name: failures", "name:\u00a0failures", "routing-rules.yaml:2: a no-break space"),
        (
            "[pager]",
            "[pager]\n    scrub: [\u201ctoken\u201d]",
            "routing-rules.yaml:6: YAML takes curly",
        ),
    ],
)
def test_what_pasting_brought_along_is_named_at_its_own_line(folder, old, new, said):
    [error] = folder.edit(old, new).said()
    assert error.startswith(said)


def test_a_missing_file_is_one_error(folder):
    (folder.path / "workflow-registry.yaml").unlink()
    [error] = folder.said()
    assert error.startswith("workflow-registry.yaml:1: cannot be read")


def test_the_folder_is_the_first_of_option_variable_project_and_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("FACTBUS_CONFIG", raising=False)
    with pytest.raises(ConfigError, match="factbus init"):
        find_folder()
    for place in (tmp_path / ".claude/events", tmp_path / "config"):
        place.mkdir(parents=True)
        (place / "taxonomy.yaml").touch()
        assert find_folder().resolve() == place
    monkeypatch.setenv("FACTBUS_CONFIG", str(tmp_path / ".claude"))
    assert find_folder() == tmp_path / ".claude"
    assert find_folder(tmp_path / "config") == tmp_path / "config"


def test_routing_needs_no_yaml():
    code = (
        "import sys, factbus.domain.judgement; sys.exit(bool({'yaml', 'factbus.config'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


KEYS = st.sampled_from(["type", "payload", "events", "$or", "properties", "scrub", "1", "", "a.b"])
JUNK = st.recursive(
    st.sampled_from([None, True, -1, 2.5, "", "*", "[", "${", "agent.fail", "\x1b"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(SEEDED, max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_damage_gives_located_errors_or_a_config_that_survives_json(folder, data):
    file = data.draw(st.sampled_from(sorted(folder.path.iterdir())))
    clean = file.read_text()
    document = yaml.safe_load(clean)
    holder, key = data.draw(st.sampled_from(list(places(document))))
    holder[data.draw(st.just(key) | KEYS) if isinstance(holder, dict) else key] = data.draw(JUNK)
    file.write_text(yaml.safe_dump(document, sort_keys=False))
    try:
        report = folder.report()
    finally:
        file.write_text(clean)
    if report.config:
        assert Config.model_validate_json(report.config.to_json()) == report.config
    else:
        assert report.errors
        assert all(each.line >= 1 and str(each).isprintable() for each in report.errors)
