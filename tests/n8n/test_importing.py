"""`factbus n8n import`, `list` and `workflows`."""

import json
import subprocess
import sys

import pytest

from factbus.config import load_config
from tests.n8n.fake_n8n import API_KEY
from tests.support.deployed import write_config
from tests.support.n8n_workflows import acknowledging, node, shipped_workflow, webhook, workflow

EDITED = """\
# Ours.
consumers:
    # Pages people.
    pager:
        type: n8n   # of course
        description: "My words"
        clearance:
          - security
        path: page

    # By hand.
    flow-style: {type: n8n, url: "${N8N:-URL}/webhook/flow", auth: null}

    other:
        type: webhook
        url: https://example.com/hook
"""


@pytest.fixture
def folder(tmp_path, n8n, monkeypatch):
    monkeypatch.setenv("N8N_API_KEY", API_KEY)
    monkeypatch.setenv("FACTBUS_CONFIG", str(tmp_path))
    return write_config(tmp_path, "", routes=[], consumers={}, settings={"n8n": {"base_url": n8n.url}})


def factbus(*arguments):
    command = [sys.executable, "-m", "factbus", "n8n", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def imported(*options):
    done = factbus("import", "--json", *options)
    assert done.returncode == 0, done.stderr
    return {each["name"]: each for each in json.loads(done.stdout)}


def publish(n8n, *workflows):
    n8n.workflows = [{"id": f"w{at}", "active": True, **each} for at, each in enumerate(workflows)]


def test_every_kind_of_workflow_gets_a_valid_entry_and_a_stub_that_pastes(folder, n8n):
    (folder / "workflow-registry.yaml").unlink()
    publish(
        n8n,
        workflow("Café: costs ${HOME}", webhook("costs")),
        workflow("Cafe costs home", webhook("twin")),
        workflow("2024", webhook("123")),
        workflow("夜", node("scheduleTrigger")),
        workflow("By hand", node("manualTrigger"), active=False),
        workflow("Old", webhook("old"), isArchived=True),
        shipped_workflow("shadow"),
    )
    printed = factbus("import", "--shadow").stdout
    stubs = printed[printed.index("  - name:") : printed.index("\n5 added")]
    (folder / "routing-rules.yaml").write_text("routes:\n" + stubs.replace("CATEGORY.TYPE", "test.ping"))
    listed = {each["name"]: each for each in json.loads(factbus("list", "--offline", "--json").stdout)}
    assert {name: (each["trigger"], each["mode"], each["events"]) for name, each in listed.items()} == {
        "2024": ("event", "shadow", ["test.ping"]),
        "cafe-costs-home": ("event", "shadow", ["test.ping"]),
        "cafe-costs-home-2": ("event", "shadow", ["test.ping"]),
        "workflow": ("schedule", "live", []),
        "by-hand": ("manual", "live", []),
    }
    assert listed["cafe-costs-home-2"]["description"] == "Café: costs ${HOME}"
    assert {(each["change"], each["route"]) for each in imported().values()} == {("unchanged", None)}


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_edits_comments_and_layout_outlive_an_import(folder, n8n, mark, newline):
    def saved(text):
        return (mark + text.replace("URL", n8n.url).replace("\n", newline)).encode()

    registry = folder / "workflow-registry.yaml"
    registry.write_bytes(saved(EDITED))
    publish(
        n8n, workflow("Pager", webhook("page")), workflow("F", webhook("flow")), workflow("New", node("cron"))
    )
    assert imported("--dry-run")["new"]["change"] == "added"
    assert registry.read_bytes() == saved(EDITED)
    imported()
    n8n.workflows[0]["nodes"] = [webhook("moved")]
    n8n.workflows[1]["nodes"] = [webhook("moved-too")]
    results = imported()
    expected = EDITED.replace("path: page", "workflow_id: w0\n        path: moved")
    expected = expected.replace("auth: null", "workflow_id: w1, auth: null")
    added = ["new:", "type: n8n", "description: New", "workflow_id: w2", "trigger: schedule"]
    assert registry.read_bytes() == saved(expected + "    " + "\n        ".join(added) + "\n")
    assert "moved-too" in results["flow-style"]["needs"][0]["message"]


def test_it_says_what_each_workflow_still_needs(folder, n8n):
    reads = node("set", name="Map", value="={{ $json.body.repo + $('Webhook').item.json['body']?.source }}")
    migrated = node("set", value="={{ $json.body.payload.repo + $json.body.source }}")
    publish(
        n8n,
        workflow("direct", webhook("a", "onReceived"), reads),
        workflow("ready", webhook("b"), migrated),
        workflow("draft", webhook("c", method="GET", authentication="headerAuth"), active=False),
        workflow("forgets", acknowledging("d"), settings={"saveDataSuccessExecution": "none"}),
        workflow("edited", webhook("e"), activeVersion=workflow("edited", webhook("e", method="PUT"))),
        shipped_workflow("receiver"),
    )
    results = imported()
    assert {name: [need["kind"] for need in each["needs"]] for name, each in results.items()} == {
        "direct": ["payload", "payload", "execution_id", "api_key"],
        "ready": [],
        "draft": ["publish", "method", "auth"],
        "forgets": ["executions", "api_key"],
        "edited": ["method"],
        "factbus-receiver": ["api_key"],
    }
    assert results["direct"]["needs"][0]["message"] == "change body.repo to body.payload.repo in: Map"
    assert [name for name, each in load_config(folder).consumers.items() if each.responds_early] == ["direct"]


@pytest.mark.parametrize(
    ("trouble", "told"),
    [("key", "refused the API key"), ("file", "workflow-registry.yaml:"), ("many", "--tag")],
)
def test_on_trouble_nothing_is_written(folder, n8n, monkeypatch, trouble, told):
    publish(n8n, *(workflow(f"w{n}", webhook(f"p{n}")) for n in range(101 if trouble == "many" else 1)))
    monkeypatch.setenv("N8N_API_KEY", "wrong" if trouble == "key" else API_KEY)
    registry = folder / "workflow-registry.yaml"
    registry.write_text(before := "consumers: {a: [\n" if trouble == "file" else "consumers:\n")
    done = factbus("import")
    assert (done.returncode, told in done.stderr, registry.read_text()) == (1, True, before)


def test_the_shipped_workflows_are_written_out_and_replace_no_edit(tmp_path):
    assert factbus("workflows", tmp_path).returncode == 0
    assert sorted(each.stem for each in tmp_path.iterdir()) == ["publisher", "receiver", "shadow"]
    (tmp_path / "receiver.json").write_text("mine")
    assert factbus("workflows", tmp_path).returncode == 1
    assert (tmp_path / "receiver.json").read_text() == "mine"
