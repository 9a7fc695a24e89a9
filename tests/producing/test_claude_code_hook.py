import json
import os
import subprocess

import pytest

from factbus import Event
from factbus.producing.envelope import completed
from factbus.producing.hooks import claude_code
from tests.producing.processes import FACTBUS, factbus
from tests.support.waiting import wait_until

PRIVATE = dict.fromkeys(
    ("prompt", "last_assistant_message", "error_details", "custom_instructions", "message"), "private words"
)
SESSION = {"session_id": "s-1", "cwd": "/project", "transcript_path": "/project/t.jsonl", **PRIVATE}
END = json.dumps(SESSION | {"hook_event_name": "SessionEnd"})


@pytest.mark.parametrize(
    ("hook", "fields", "name", "payload"),
    [
        ("SessionStart", {"source": "startup"}, "session.start", {"trigger": "startup"}),
        ("SessionStart", {"source": "resume"}, "session.resume", {"trigger": "resume"}),
        ("SessionEnd", {"reason": "logout"}, "session.end", {"reason": "logout"}),
        ("PreCompact", {"trigger": "auto"}, "session.compact", {"trigger": "auto"}),
        ("SubagentStart", {"agent_type": "Plan"}, "agent.dispatch", {"agent": "Plan"}),
        ("SubagentStop", {"agent_type": "Plan"}, "agent.complete", {"agent": "Plan"}),
        (
            "StopFailure",
            {"error": "rate_limit"},
            "agent.fail",
            {"agent": "claude-code", "error": "rate_limit"},
        ),
        (
            "Notification",
            {"notification_type": "idle_prompt"},
            "external.notification",
            {"kind": "idle_prompt"},
        ),
    ],
)
def test_each_hook_makes_a_valid_event_without_conversation_text(
    starter_schemas, hook, fields, name, payload
):
    event = Event.parse(
        completed(claude_code.event_of(SESSION | fields | {"hook_event_name": hook}), "tests")
    )
    starter_schemas.validate(event)
    assert event.name == name and event.payload.items() >= payload.items()
    assert "private" not in str(event.payload)


def test_text_is_sent_only_on_request():
    event = claude_code.event_of(SESSION | {"hook_event_name": "Notification"}, include_text=True)
    assert event["payload"]["message"] == "private words" and "prompt" not in event["payload"]


def test_one_session_is_one_correlation():
    first, second, other = (
        claude_code.event_of({"session_id": session, "hook_event_name": hook})["correlation_id"]
        for session, hook in [("a", "SessionStart"), ("a", "SessionEnd"), ("b", "SessionEnd")]
    )
    assert first == second != other


@pytest.mark.parametrize("text", ["", "not json", "[]", "{}", '{"session_id": 7}'])
def test_bad_input_never_fails_the_tool_or_reaches_its_context(bus, text):
    done = factbus("hook", "claude-code", input=text)
    assert (done.returncode, done.stdout) == (0, "") and "no event" in done.stderr


def test_the_hook_returns_while_its_input_stays_open_and_leaves_no_pipe_open(bus):
    bus.exists = False
    read_end, write_end = os.pipe()
    words = [FACTBUS, "hook", "claude-code"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, pass_fds=[write_end]) as hook:
        os.close(write_end)
        os.write(hook.stdin.fileno(), END.encode())
        assert hook.wait(30) == 0
    with os.fdopen(read_end, "rb") as pipe:
        assert pipe.read() == b""
    bus.exists = True
    wait_until(lambda: bus.events)


def test_the_snippet_pins_its_destination_against_the_callers_environment(bus, tmp_path):
    (tmp_path / "aws-config").write_text(
        "[profile ops]\nregion=eu-west-1\naws_access_key_id=testing\naws_secret_access_key=testing\n"
    )
    settings = factbus(
        *("hook", "claude-code", "--snippet", "--stage", "prod", "--profile", "ops", "--endpoint", bus.url)
    ).stdout
    hooks = json.loads(settings)["hooks"]
    assert hooks.keys() == claude_code.HOOKS.keys()
    command = hooks["SessionEnd"][0]["hooks"][0]["command"]
    assert "--stage prod --region us-east-1 --profile ops" in command

    elsewhere = {**os.environ, "FACTBUS_BUS": "factbus-qa", "AWS_PROFILE": "missing"}
    subprocess.run(command, shell=True, input=END.encode(), env=elsewhere, check=True)
    wait_until(lambda: bus.events)
    assert bus.requests[0][0]["EventBusName"] == "factbus-prod"


def test_events_wait_while_factbus_dev_is_stopped(bus, tmp_path):
    env_file = tmp_path / "env"
    assert factbus("hook", "claude-code", "--env-file", str(env_file), input=END).stderr == ""
    wait_until(lambda: "start `factbus dev`" in factbus("spool").stdout)

    (draft := tmp_path / "env.new").write_text(
        f"AWS_ENDPOINT_URL={bus.url}\nAWS_DEFAULT_REGION=us-east-1\nFACTBUS_BUS=factbus-local\n"
        "AWS_ACCESS_KEY_ID=local\nAWS_SECRET_ACCESS_KEY=local\n"
    )
    draft.rename(env_file)
    wait_until(lambda: bus.events)
    assert bus.requests[0][0]["EventBusName"] == "factbus-local"
