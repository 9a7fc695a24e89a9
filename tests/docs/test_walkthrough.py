"""A reader installs factbus as the README says, starts a project, and types the manual's shell examples."""

import json
import re
from pathlib import Path

import pytest
import yaml

from factbus.aws.stack import Stack
from tests.docs.pages import CHECKOUT, Page
from tests.docs.reader import Reader, example, lines
from tests.support.deployed import event
from tests.support.dev_runs import developing
from tests.support.programs import program
from tests.support.receiver import Receiver
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.e2e, pytest.mark.slow]
OPERATING = "docs/operating.md"
NOTIFICATION = "/webhook/notification"


@pytest.fixture(scope="module")
def receiver():
    """In place of n8n."""
    with Receiver() as running:
        yield running


@pytest.fixture(scope="module")
def reader(receiver, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    reader = Reader(home, N8N_URL=receiver.url, PIP_CONSTRAINT=str(CHECKOUT / "requirements/dev.txt"))
    *installing, _ = lines("README.md", "factbus init")
    reader.folder = Path(reader.types("\n".join([*installing, "pwd"])).splitlines()[-1])
    reader.set_up = lines("README.md", "factbus emit")[:1]
    assert Path(reader.types("command -v factbus")).is_relative_to(home)
    add_what_the_pages_ask_for(reader.folder / "config")
    return reader


def add_what_the_pages_ask_for(config):
    with (config / "settings.yaml").open("a") as settings:
        settings.write(Page(CHECKOUT / "docs/ingress.md").blocks("yaml")[0])
    with (config / "workflow-registry.yaml").open("a") as registry:
        registry.writelines(
            f"  {name}: {{type: agent, registry: operations}}\n" for name in ("triage", "scribe")
        )


@pytest.fixture(scope="module", autouse=True)
def stack(reader, receiver):
    dev = lines("README.md", "factbus init")[-1].partition("#")[0]
    with developing(reader.command(f"exec {dev} --port 0"), reader.folder, receiver, reader.env) as running:
        reader.set_up = lines("README.md", "factbus emit")[:2]
        yield running


@pytest.fixture
def follow(reader, stack):
    """Types lines one by one, and gives ingest time in between. Returns their outputs."""

    def types(line, fills_in):
        output = reader.types(re.sub(r"\[--[^\]]*\]", "", line), fills_in)  # leaves out what is optional
        stack.wait_until_ingested()
        return output

    return lambda script, **fills_in: [types(line, fills_in) for line in script]


def failure():
    return event("agent.fail", {"agent": "scout", "error": "timed out"})


def pending_letters(stack):
    return stack.cli_json("dlq", "list", "--consumer", "notification")


def a_letter(stack, receiver):
    """Returns its id. The consumer takes the replay."""
    sent = failure()
    receiver.answer(NOTIFICATION, lambda call: 401 if call.json["id"] == sent["id"] else 200)
    stack.put(sent)
    (letter,) = wait_until(
        lambda: [each for each in pending_letters(stack) if each["event_id"] == sent["id"]]
    )
    receiver.reset_answers()
    return letter["id"], sent["id"]


def test_the_first_event(follow, receiver):
    _, trace = follow(lines("README.md", "factbus emit")[2:])
    assert "self-healing" in trace
    (call,) = receiver.wait_for("/webhook/self-healing", id="run-42")
    assert call.json["payload"]["agent"] == "scout"


def test_emitting(follow, reader, receiver):
    (reader.folder / "summary.json").write_text('{"session_id": "s-1", "reason": "finished"}')
    (reader.folder / "events.jsonl").write_text(json.dumps(failure()))
    named, spooled, from_file = map(str.strip, follow(lines("docs/producing.md", "factbus emit")))
    assert named == "build-41"
    receiver.wait_for("/webhook/session-metrics", id=spooled)
    for each in (named, from_file):
        receiver.wait_for("/webhook/self-healing", id=each)


def test_posting_to_the_ingress(reader, receiver):
    program("curl")
    _deploy, *posting = lines("docs/ingress.md", "curl")
    reader.types("\n".join(posting))
    (call,) = receiver.wait_for("/webhook/cost-tracking", id="build-7")
    assert call.json["source"] == "ci"


def test_sending_a_message(follow, stack):
    follow(lines("docs/agents.md", "factbus send"))
    (traced,) = stack.cli_json("trace", "report-7")["events"]
    assert "scribe" in {each["consumer"] for each in traced["deliveries"]}


def test_an_incident(follow, stack):
    _, listed, *_ = follow(lines("docs/incidents.md", "factbus incidents"))
    assert "checkout" in listed
    assert stack.cli_json("incidents", "show", "checkout")["state"] == "resolved"


def test_finding_an_event(follow, reader, stack):
    stack.put(sent := failure())
    stack.wait_until_ingested()
    script = [each for each in lines(OPERATING, "factbus trace") if "--follow" not in each]
    trace, listed, _ = follow(script, ID=sent["id"])
    assert sent["id"] in trace and sent["id"] in listed
    assert sent["id"] in (reader.folder / "routing-log.jsonl").read_text()


def test_pausing(follow, stack):
    gates = Stack(stack.clients, stack.manifest).gates
    for line, paused in zip(lines(OPERATING, "factbus pause"), (True, False), strict=True):
        follow([line], CONSUMER="self-healing")
        assert gates.get("self-healing", fresh=True).paused == paused


def test_replaying_a_letter(follow, stack, receiver):
    letter, event_id = a_letter(stack, receiver)
    *one, dry_run, replay_all, discard = lines(OPERATING, "factbus dlq")
    listed, shown, _ = follow(one, ID=letter)
    assert letter in listed and event_id in shown
    receiver.wait_for(NOTIFICATION, 2, id=event_id)
    _, event_id = a_letter(stack, receiver)
    follow([dry_run, discard])  # which select other letters
    assert event_id in {each["event_id"] for each in pending_letters(stack)}
    follow([replay_all])
    receiver.wait_for(NOTIFICATION, 2, id=event_id)


def test_replaying_by_the_api(reader, stack, receiver):
    program("curl"), program("jq")
    _, event_id = a_letter(stack, receiver)
    url = re.search(r"Dashboard: (\S+)", (reader.folder / "output").read_text())[1]
    reader.types(example("docs/dashboard.md", "dead-letters/replay"), {"http://127.0.0.1:4570": url})
    receiver.wait_for(NOTIFICATION, 2, id=event_id)


def test_secrets(reader):
    _, generated, _, listed = (
        reader.types(line, input="hush") for line in lines(OPERATING, "factbus secret")
    )
    assert reader.types("factbus secret show alert-key") == generated
    assert reader.types("factbus secret show n8n-token").strip() == "hush"
    assert "signing-key" in listed


def test_changing_the_config_and_catching_up(follow, reader, stack):
    stack.put(failure())
    stack.wait_until_ingested()
    # On a copy, as `factbus dev` would apply a change to its own folder.
    reader.types("cp -r config draft")
    routes = reader.folder / "draft/routing-rules.yaml"
    added = {"name": "audited-failures", "match": {"events": ["agent.fail"]}, "to": ["audit-trail"]}
    routes.write_text(yaml.safe_dump({"routes": [*yaml.safe_load(routes.read_text())["routes"], added]}))
    dry_run, apply, rollback = (f"FACTBUS_CONFIG=draft {line}" for line in lines(OPERATING, "factbus apply"))
    (backfill,) = lines(OPERATING, "factbus backfill")
    shown, before, _, after, _, again = follow(
        [dry_run, backfill, apply, backfill, rollback, backfill], CONSUMER="audit-trail"
    )
    assert "audited-failures" in shown
    assert ["missed 0 facts" in each for each in (before, after, again)] == [True, False, True]
