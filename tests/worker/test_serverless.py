"""An agent's Lambda function, given batches as its mapping would give them."""

import threading

import pytest

from factbus.worker.serverless import ServerlessAgent
from tests.support.deployed import event


def queued(bus, conversations):
    details = [event(conversation_id=each) for each in conversations]
    for detail in details:
        bus.put(detail)
        bus.ingest()
    return [each["id"] for each in details]


def invoke(bus, scout, batch):
    """The waits of the messages that come again, by their place in the batch."""
    again = ServerlessAgent(scout.stack, scout.desk, 1).handle(batch, bus.clock() + 330)
    return {at: again[each.id] for at, each in enumerate(batch) if each.id in again}


def test_a_failure_hands_back_the_rest_of_its_key_and_no_other(bus, agent):
    failing, _, other = queued(bus, "aab")
    scout = agent(lambda each: 1 / (each.id != failing))
    again = invoke(bus, scout, scout.receive())
    assert scout.ids == [failing, other]
    assert again == {0: pytest.approx(10, abs=5), 1: 0}


def test_nothing_starts_that_could_outlast_the_invocation(bus, agent):
    first, _ = queued(bus, "ab")
    scout = agent(lambda _: bus.pass_time(20))
    assert (invoke(bus, scout, scout.receive()), scout.ids) == ({1: 0}, [first])


def test_a_call_that_never_returned_ends_the_process_and_loses_no_message(bus, agent):
    gate = threading.Event()
    queued(bus, "ab")
    scout = agent(lambda _: gate.wait(30) and 1 / 0, timeout_seconds=0.01)
    invoke(bus, scout, scout.receive())
    with pytest.raises(SystemExit, match="timed out and never returned"):
        invoke(bus, scout, scout.receive())
    gate.set()
    assert (len(scout.seen), len(scout.receive())) == (1, 1)
