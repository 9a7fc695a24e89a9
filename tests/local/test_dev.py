"""`factbus dev`, run as a user runs it."""

import os
import re
import socket
import subprocess
import sys

import pytest
from filelock import FileLock

from factbus.local.emulator import Emulator, claim_port
from tests.support.deployed import event, write_config
from tests.support.dev_runs import developing
from tests.support.receiver import Receiver
from tests.support.waiting import wait_until

DEV = [sys.executable, "-m", "factbus", "dev"]


@pytest.fixture
def receiver(tmp_path):
    with Receiver() as running:
        write_config(tmp_path / "config", running.url)
        yield running


def refusal(folder, *options, **env):
    done = subprocess.run(
        [*DEV, *options], cwd=folder, env=os.environ | env, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    return line


def test_a_port_in_use_gets_one_line(tmp_path, receiver):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another with --port" in refusal(tmp_path, "--port", str(taken.getsockname()[1]))


def test_missing_node_gets_one_line(tmp_path, receiver):
    assert "install Node 20" in refusal(tmp_path, "--port", "0", PATH=str(tmp_path))


def test_an_endpoint_that_is_not_running_gets_one_line(tmp_path, receiver):
    assert "nothing answers at" in refusal(tmp_path, "--endpoint", os.environ["AWS_ENDPOINT_URL"])


def test_a_state_folder_in_use_is_left_alone(tmp_path, receiver):
    (tmp_path / "env").write_text("theirs")
    with FileLock(tmp_path / "lock"):
        assert "another local stack" in refusal(tmp_path, "--port", "0", "--state", ".")
    assert (tmp_path / "env").read_text() == "theirs"


def dev(folder, receiver, *options):
    return developing([*DEV, *options], folder, receiver)


def delivers(stack, name, path):
    sent = event(name)
    stack.put(sent)
    stack.receiver.wait_for(path, id=sent["id"])
    return sent


def verdicts(output):
    return re.findall(r"(Applied|keeps)(?: the)? config", output.read_text())


@pytest.mark.e2e
@pytest.mark.slow
def test_a_save_is_applied_and_facts_outlast_a_restart_on_another_port(tmp_path, receiver):
    output, routes = tmp_path / "output", tmp_path / "config" / "routing-rules.yaml"
    with dev(tmp_path, receiver, "--port", "0") as stack:
        first, good = delivers(stack, "test.single", "/alpha"), routes.read_text()
        routes.write_text(good.replace("[beta]", "[nobody]"))
        wait_until(lambda: "keeps the config" in output.read_text(), "the mistake to be reported")
        routes.write_text(good + "  - {name: new, match: {events: [test.unrouted]}, to: [beta]}\n")
        wait_until(lambda: output.read_text().count("Applied config") == 2, "the save to be applied")
        registry = tmp_path / "config" / "workflow-registry.yaml"
        registry.write_text(registry.read_text() + "  idle: {type: agent}\n")
        wait_until(lambda: len(verdicts(output)) == 4, "a deploy", timeout=300)
        assert verdicts(output) == ["Applied", "keeps", "Applied", "Applied"], output.read_text()
        assert "consumers.idle: no route leads to it" in output.read_text()
        assert stack.depth(stack.names.resource("to_idle.fifo")) == 0
    assert (tmp_path / ".factbus" / ".gitignore").read_text() == "*\n"
    with dev(tmp_path, receiver, "--port", "0") as stack:
        stack.put(first)
        delivers(stack, "test.unrouted", "/beta")
        stack.wait_until_ingested()
        delivers(stack, "test.single", "/alpha")
        assert len(receiver.calls("/alpha", id=first["id"])) == 1


@pytest.mark.e2e
@pytest.mark.slow
def test_dev_deploys_to_an_endpoint_that_is_running_and_leaves_it_running(tmp_path, receiver):
    emulator = Emulator(tmp_path, claim_port(0))
    emulator.start()
    try:
        with dev(tmp_path, receiver, "--endpoint", emulator.endpoint) as stack:
            delivers(stack, "test.single", "/alpha")
        delivers(stack, "test.single", "/alpha")
    finally:
        emulator.stop()
