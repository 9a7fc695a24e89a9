import json
import os
import uuid

import pytest

from tests.producing.processes import factbus
from tests.support.waiting import wait_until

EVENT = {"category": "git", "type": "push", "payload": {"n": 1.5}}


def test_a_command_inherits_its_cause_from_the_environment(bus, monkeypatch):
    correlation = str(uuid.uuid4())
    monkeypatch.setenv("FACTBUS_CORRELATION_ID", correlation)
    monkeypatch.setenv("FACTBUS_CAUSATION_ID", "parent")
    shown = json.loads(factbus("emit", "git.push", "--payload", "-", "--json", input='{"n": 1}').stdout)

    [event] = bus.events
    assert (event["correlation_id"], event["causation_id"], event["payload"]) == (
        correlation,
        "parent",
        {"n": 1},
    )
    assert shown["id"] == event["id"] and shown["bus_event_id"]


def test_a_file_may_mix_envelopes_and_entries(bus, tmp_path):
    entry = {"Source": "scanner", "DetailType": "git.commit", "Detail": '{"id": "7", "payload": {}}'}
    file = tmp_path / "events.jsonl"
    file.write_text(f"{json.dumps(EVENT)}\r\n{json.dumps(entry)}\r\n", encoding="utf-8-sig")
    assert factbus("emit", str(file)).stdout.split() == bus.ids
    assert [(event["source"], event["type"]) for event in bus.events] == [
        ("cli", "push"),
        ("scanner", "commit"),
    ]


def test_a_file_that_was_partly_sent_names_the_rest(bus):
    bus.entry_errors["b"] = ["MalformedDetail"]
    done = factbus("emit", "-", input="\n".join(json.dumps(EVENT | {"id": id}) for id in "abc"))
    assert done.returncode == 1 and "standard input:2 (event 2)" in done.stderr
    assert bus.ids == ["a", "c"]


@pytest.mark.parametrize(
    ("words", "text", "reason"),
    [
        (["push"], "", "write category.type"),
        (["missing.json"], "", "No such file"),
        (["git.push", "--payload", '{"a": NaN}'], "", "--payload: not valid JSON"),
        (["git.push", "--payload", b'{"a": "\xe9"}'], "", "--payload: is not UTF-8"),
        (["git.push", "--payload", "[1]"], "", "must be a JSON object"),
        (["git.push", "--correlation-id", "7"], "", "correlation_id: must be a UUID v4"),
        (["git.push", "--stage", "No Such"], "", "cannot name a stage"),
        (["-"], f'{json.dumps(EVENT)}\n{{"payload": {{}}}}', ":2 (event 2): category: is required"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_anything_is_spooled(bus, spool_root, words, text, reason):
    done = factbus("emit", "--no-wait", *words, input=text)
    assert done.returncode == 1 and reason in done.stderr and done.stderr.count("\n") == 1
    assert not list(spool_root.glob("*/waiting/*"))


def test_what_a_hook_runs_imports_no_library(bus):
    hook = json.dumps({"session_id": "s", "hook_event_name": "SessionEnd"})
    for words, text in [
        (["emit", "git.push", "--no-wait", "--payload", '{"n": 0.10, "face": "\\ud83d\\ude00"}'], ""),
        (["emit", "--no-wait", "-"], json.dumps(EVENT)),
        (["hook", "claude-code", "--stage", "dev"], hook),
    ]:
        done = factbus(*words, input=text, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "factbus.producing.spool" in imported
        assert not imported & {"botocore", "pydantic", "msgspec", "typer", "rich"}
    wait_until(lambda: len(bus.events) == 3)
    assert {"n": 0.1, "face": "😀"} in [event["payload"] for event in bus.events]
