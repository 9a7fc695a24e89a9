"""What producers publish reaches a consumer of the deployed stack, unchanged and once."""

import json
import subprocess
import sys
import uuid
from decimal import Decimal

import pytest

from factbus import BusNotFoundError, Publisher, handling
from factbus.domain import jsontext
from tests.producing.processes import kill_senders
from tests.support.waiting import wait_until

SPOOL_THEN_DIE = """
import os, sys, factbus
publisher = factbus.Publisher("tests")
for number in range(1000):
    publisher.emit_nowait("test.single", {"number": number}, correlation_id=sys.argv[1])
os.kill(os.getpid(), 9)
"""


@pytest.fixture
def publisher(stack):
    return Publisher("tests", stack.names.stage, clients=stack.clients)


@pytest.fixture
def spool(tmp_path):
    yield {"FACTBUS_SPOOL": str(tmp_path / "spool")}
    kill_senders(tmp_path / "spool")


def test_an_effect_arrives_with_its_cause(publisher, receiver):
    cause = publisher.emit("test.single").event
    with handling(cause):
        effect = publisher.emit("test.single").event

    [call] = receiver.wait_for("/alpha", id=effect.id)
    assert (call.json["correlation_id"], call.json["causation_id"]) == (cause.correlation_id, cause.id)


@pytest.mark.parametrize(
    "payload",
    [{"text": "é" * 5 * 2**20}, {"whole": 2**70, "part": Decimal("0.12345678901234567890123")}],
    ids=["10 MiB", "long numbers"],
)
def test_a_payload_sent_by_ref_arrives_intact(publisher, receiver, payload):
    sent = publisher.emit("test.single", payload)

    [call] = receiver.wait_for("/alpha", id=sent.event.id)
    intact = jsontext.loads(call.body)["payload"] == payload  # pytest would diff the megabytes
    assert intact


def test_a_stage_that_is_not_deployed_is_an_error(stack):
    with pytest.raises(BusNotFoundError):
        Publisher("tests", "absent", clients=stack.clients).emit("test.single")


def test_the_command_publishes_with_and_without_waiting(stack, receiver, spool):
    for flags in ([], ["--no-wait"]):
        sent = stack.cli_json("emit", "test.single", "--payload", '{"n": 1}', *flags, env=spool)
        [call] = receiver.wait_for("/alpha", id=sent["id"])
        assert call.json["payload"] == {"n": 1}


@pytest.mark.slow
def test_a_thousand_events_spooled_while_the_stack_is_down_all_arrive_once(stack, receiver, spool):
    correlation_id = str(uuid.uuid4())

    def backlog():
        [only] = json.loads(stack.cli("spool", "--json", env=spool).stdout)
        return only

    stack.emulator.stop()
    try:
        producer = subprocess.run(
            [sys.executable, "-c", SPOOL_THEN_DIE, correlation_id], env=stack.env | spool
        )
        assert producer.returncode == -9
        wait_until(lambda: backlog()["last_error"], "the sender to find the bus down")
        assert backlog()["waiting"] == 1000
    finally:
        stack.emulator.start()

    receiver.wait_for("/alpha", 1000, timeout=240, correlation_id=correlation_id)
    stack.wait_until_ingested()
    calls = receiver.calls("/alpha", correlation_id=correlation_id)
    assert sorted(call.json["payload"]["number"] for call in calls) == list(range(1000))
    assert backlog()["waiting"] == 0
