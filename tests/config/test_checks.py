import pytest

from factbus.config import ConfigError, load_config

TO, EVENTS, URL = "to: [pager]", "events: [agent.fail]", "url: http://127.0.0.1/page"
ROUTES, REGISTRY, TAXONOMY = "routing-rules.yaml", "workflow-registry.yaml", "taxonomy.yaml"
SECOND = "\n  - {name: second, match: {events: agent.fail}, to: pager}"


@pytest.mark.parametrize(
    ("old", "new", "where", "words"),
    [
        ("agent.fail", "agent.fial", f"{ROUTES}:4", "did you mean agent.fail?"),
        ("agent.fail", "agent", f"{ROUTES}:4", "did you mean agent.*?"),
        ("agent.fail", "security.*", f"{ROUTES}:5", "clearance: [security]"),
        ("[agent.fail]", "[*.fail]", f"{ROUTES}:4", "put quotes around"),
        (TO, "to: [pagr]", f"{ROUTES}:5", "did you mean pager?"),
        (TO, "to: pager, mailer", f"{ROUTES}:5", "as a list, in brackets"),
        (TO, f"{TO}\n    {TO}", f"{ROUTES}:6", "repeated; merge it with that on line 5"),
        (TO, f"{TO}\n    retry:\n      atempts: 2", f"{ROUTES}:7", "did you mean attempts?"),
        (TO, f"{TO}\n    priority: urgent", f"{ROUTES}:6", "'high' or 'normal'"),
        (TO, f"{TO}\n    scrub: ['findings[].path']", f"{ROUTES}:6", "passes through lists"),
        (TO, f"{TO}\n    scrub: payload.stack_trace", f"{ROUTES}:6", "write stack_trace"),
        (TO, f"{TO}\nsettings: 1", f"{ROUTES}:6", "indent it"),
        (TO, TO + SECOND.replace("second", "failures"), f"{ROUTES}:6", "also named failures"),
        (EVENTS, f"{EVENTS}\n      payload:\n        n: [{{prefix: 1}}]", f"{ROUTES}:6", "takes one string"),
        (EVENTS, f"{EVENTS}\n      payload:\n        level:", f"{ROUTES}:6", "must be a list"),
        (EVENTS, f"{EVENTS}\n      payload: {{n: {{prefix: a}}}}", f"{ROUTES}:5", "n: [{prefix: ...}]"),
        (EVENTS, f"{EVENTS}\n      payload: {{a: {{n: {{numeric: ['>', 1]}}}}}}", f"{ROUTES}:5", "in a list"),
        (URL, "url: ${PAGER}/page", f"{REGISTRY}:4", "PAGER is not set"),
        (URL, "url: localhost:5678/page", f"{REGISTRY}:4", "not an HTTP URL"),
        (URL, "url: http://me:pw@127.0.0.1/", f"{REGISTRY}:4", "holds credentials"),
        (URL, "ulr: http://127.0.0.1/", f"{REGISTRY}:4", "did you mean url?"),
        (URL, f"{URL}\n    clearance: secruity", f"{REGISTRY}:5", "did you mean security?"),
        (URL, f"{URL}\n\tsla_seconds: 5", f"{REGISTRY}:5", "indent with spaces"),
        ("name: failures", "name: my failures", f"{ROUTES}:2", "up to 64 of A-Z a-z 0-9 _ . -"),
        ("webhook", "webhok", f"{REGISTRY}:3", "did you mean webhook?"),
        ("type: object", "type: objekt", f"{TAXONOMY}:6", "not a usable JSON Schema"),
        ("type: object", "type: [object, null]", f"{TAXONOMY}:6", 'write "null" in quotes'),
        ("type: object", "type: array", f"{TAXONOMY}:6", "always an object"),
        ("{1: {}}", "{1: {$ref: other.json}}", f"{TAXONOMY}:9", "not a usable JSON Schema"),
        ("  security:", "  incident:", f"{TAXONOMY}:8", "built in"),
    ],
)
def test_one_mistake_is_one_error_with_its_line_and_fix(folder, old, new, where, words):
    [error] = folder.edit(old, new).said()
    assert error.startswith(f"{where}: ")
    assert words in error


def test_every_error_is_reported_at_once(folder):
    folder.edit(TO, "to: [pagr]\n    priorty: high\n  - oops" + SECOND.replace("fail", "x"))
    folder.edit(URL, f"{URL}\n    max_in_flight: 1").edit("{1: {}}", "{}")
    (folder.path / "settings.yaml").write_text("audit: nobody\n")
    with pytest.raises(ConfigError) as refused:
        load_config(folder.path)
    assert [(each.file.name, each.line) for each in refused.value.errors] == [
        *((ROUTES, line) for line in (5, 6, 7, 8)),
        ("settings.yaml", 1),
        (TAXONOMY, 9),
        (REGISTRY, 5),
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (TO, f"{TO}\n    stop: true{SECOND}", "can never match: failures stops"),
        (EVENTS, f"{EVENTS}\n      version: 2", "can never match: version is always one of: 1"),
        (EVENTS, f"{EVENTS}\n      payload: {{level: High}}", "always one of: low, high"),
        (EVENTS, f"{EVENTS}\n      payload: {{stack_trace: 5}}", "always a string"),
        (EVENTS, f"{EVENTS}\n      payload: {{levl: high}}", "did you mean level?"),
        (EVENTS, f"{EVENTS}\n      payload: {{$or: [{{a: 1}}, {{levl: high}}]}}", "did you mean level?"),
        (EVENTS, f"{EVENTS}\n      payload: {{detail: {{level: high}}}}", "starts inside the payload"),
        (TO, f"{TO}\n    scrub: stacktrace", "did you mean stack_trace?"),
        (URL, f"{URL}\n  idle: {{type: webhook, url: 'http://127.0.0.1/'}}", "idle: no route leads to it"),
        ("type: object", "requried: [level]", "did you mean required?"),
    ],
)
def test_what_is_legal_but_cannot_be_meant_is_a_warning(folder, old, new, words):
    [warning] = folder.edit(old, new).said("warnings")
    assert words in warning
    assert folder.report().config


def test_a_field_that_is_named_like_an_operator_is_written_with_a_dot(folder):
    folder.edit(EVENTS, f"{EVENTS}\n      payload: {{network.cidr: a, prefix: b}}")
    assert folder.said() == folder.said("warnings") == []


@pytest.mark.parametrize("settings", ["n8n:\n  base_url: ${N8N_URL}\n", "n8n:\n\tbase_url: http://a\n"])
def test_a_fault_in_the_base_url_is_not_repeated_for_its_consumers(folder, settings):
    folder.edit(URL, "path: page").edit("type: webhook", "type: n8n")
    (folder.path / "settings.yaml").write_text(settings)
    [error] = folder.said()
    assert error.startswith("settings.yaml:2: ")


def test_a_wide_glob_may_lead_to_an_uncleared_consumer(folder):
    assert folder.edit("agent.fail", "'*'").said() == []


@pytest.mark.parametrize(("count", "words"), [(65, "limit of 64"), (101, "limit is 100")])
def test_too_many_consumers_are_refused_by_the_limit(folder, count, words):
    names = [f"c{number}" for number in range(count - 1)]
    folder.edit(URL, URL + "".join(f"\n  {name}: {{type: webhook, url: 'http://a/'}}" for name in names))
    assert words in " ".join(folder.edit(TO, f"to: [pager, {', '.join(names)}]").said())
