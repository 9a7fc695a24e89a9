"""Files, commands and memories. Event text stays text in all of them."""

import json
import subprocess
import sys

import psutil
import pytest

from tests.support.waiting import wait_until

PROBE = """
import json, os, sys
names = ("FACTBUS_CORRELATION_ID", "FACTBUS_CAUSATION_ID", "TEXT")
print(json.dumps({"argv": sys.argv[1:], "event": json.load(sys.stdin), "env": list(map(os.getenv, names))}))
"""


@pytest.fixture
def probe(action, tmp_path):
    """A command whose result is what it was given."""
    (tmp_path / "probe.py").write_text(PROBE)
    return lambda *argv, **more: action({"run": {"command": [sys.executable, "probe.py", *argv], **more}})


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_write_replaces_a_file_and_append_adds_one_line_an_event(action, tmp_path):
    for verb in ("write", "append"):
        it = action({verb: {"folder": "out", "path": f"{verb}/{{{{type}}}}", "content": "{{payload.text}}"}})
        assert [it.send({"text": text}).kind for text in ("one", "two\nlines")] == ["completed"] * 2
    assert files_in(tmp_path / "out") == {
        "write/complete": "two\nlines",
        "append/complete": "one\ntwo\\nlines\n",
    }


def test_by_default_append_makes_json_lines(action, tmp_path):
    it = action("append: {folder: ., path: events.jsonl}")
    delivery, body = it.delivery({"text": "a\nb"})
    it.call(delivery, body)
    [line] = (tmp_path / "events.jsonl").read_text().splitlines()
    assert json.loads(line) == json.loads(body) | {"version": 1}


def test_event_text_cannot_lead_a_path_out_of_its_folder(action, tmp_path):
    it, out = action("write: {folder: a/out, path: '{{payload.name}}', content: x}"), tmp_path / "a" / "out"
    for name in ("../up", "..", str(tmp_path / "abs"), ".bashrc", "-rf", "a\0b", "é b", "%2E."):
        assert it.send({"name": name}).kind == "completed"
    absolute = str(tmp_path / "abs").replace("/", "%2F")
    assert set(files_in(out)) == {
        "%2E.%2Fup",
        "%2E.",
        absolute,
        "%2Ebashrc",
        "%2Drf",
        "a%00b",
        "é b",
        "%252E.",
    }
    (out / "link").symlink_to(tmp_path / "outside")
    assert [it.send({"name": name}).kind for name in ("link", "")] == ["refused"] * 2
    assert {path.name for path in tmp_path.iterdir()} == {"a", "machine.yaml"}
    answer = it.send({"name": "s3cret" * 100})
    assert (answer.kind, "s3cret" in answer.detail) == ("failed", False)


def test_a_command_gets_whole_arguments_the_event_and_its_ids(probe):
    text = "a b; $(echo no) `echo no` * {{id}}"
    it = probe(
        "{{payload.text}}", "--note={{payload.dash}}", "--", "{{payload.dash}}", env={"TEXT": "{{id}}"}
    )
    delivery, body = it.delivery({"text": text, "dash": "-x"}, id="e-1")
    given = json.loads(it.call(delivery, body).result)
    assert given["argv"] == [text, "--note=-x", "--", "-x"]
    assert given["event"]["payload"] == {"text": text, "dash": "-x"}
    assert given["env"] == [delivery.correlation_id, "e-1", "e-1"]


@pytest.mark.parametrize(
    ("argument", "text", "reason"),
    [
        ("{{payload.text}}", "--s3cret", "an option"),
        ("{{payload.text}}", "+s3cret", "an option"),
        ("{{payload.text}}-x", "", "an option"),
        ("logs/{{payload.text}}", "../../s3cret", "out of the folder"),
        ("{{payload.text}}/x", "", "out of the folder"),
        ("--file={{payload.text}}", "/s3cret", "out of the folder"),
        ("{{payload.text}}", "s3cret\0", "NUL"),
    ],
)
def test_event_text_cannot_become_an_option_or_a_way_out(probe, argument, text, reason):
    answer = probe(argument).send({"text": text})
    assert answer.kind == "refused"
    assert reason in answer.detail and "s3cret" not in answer.detail


@pytest.mark.parametrize(
    ("command", "kind", "detail", "result"),
    [
        (["echo", "done"], "completed", "", '"done"'),
        (["true"], "completed", "", None),
        (["seq", "100000"], "completed", "", '{"truncated":true,"limit_bytes":16384}'),
        (["sh", "-c", "cat; exit 3"], "failed", "sh exited with status 3", None),
        (["./absent"], "failed", "cannot start ./absent", None),
    ],
)
def test_a_commands_status_decides_and_its_output_is_the_result(action, command, kind, detail, result):
    answer = action({"run": {"command": command}}).send({"more than a pipe holds": "x" * 200_000})
    assert (answer.kind, answer.detail[: len(detail)], answer.result) == (kind, detail, result)


def test_at_the_timeout_the_whole_process_group_ends(action, tmp_path):
    script = "(trap '' TERM; exec sleep 60) & echo $! > child; wait"
    answer = action({"run": {"command": ["sh", "-c", script], "timeout_seconds": 1}}).send()
    assert (answer.kind, answer.detail) == ("failed", "sh ran past 1 s")

    def ended():
        try:
            return psutil.Process(int((tmp_path / "child").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(ended, "the command's child to end", timeout=10)


def test_a_memory_holds_its_newest_value_and_can_be_read_back(action, tmp_path):
    def memory(*arguments):
        command = [sys.executable, "-m", "factbus", "memory", *arguments, "--config", tmp_path]
        return subprocess.run(command, capture_output=True, text=True)

    it = action("remember: {key: 'notes/{{payload.key}}', value: '{{payload.value}}'}")
    for key, value, year in (("a%", "new", 2027), ("a%", "old", 2026), ("ab", {"n": 1}, 2026)):
        it.send({"key": key, "value": value}, timestamp=f"{year}-01-01T00:00:00Z")
    assert [each["value"] for each in json.loads(memory("list", "notes/a%", "--json").stdout)] == ["new"]
    assert json.loads(memory("show", "notes/ab").stdout) == {"n": 1}
    assert memory("forget", "notes/ab").returncode == 0
    gone = memory("show", "notes/ab")
    assert (gone.returncode, "no memory of that key" in gone.stderr) == (1, True)
    assert (tmp_path / "memory.sqlite3").stat().st_mode & 0o777 == 0o600
