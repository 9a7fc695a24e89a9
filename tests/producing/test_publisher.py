import asyncio
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from factbus import (
    BusNotFoundError,
    Event,
    FactbusError,
    InvalidEventError,
    Publisher,
    PublishError,
    handling,
)
from tests.support.waiting import wait_until


@pytest.fixture
def publisher(bus):
    return Publisher("tests")


def numbered(publisher, count):
    return [publisher.event("git.push", {}, id=str(number)) for number in range(count)]


def test_an_event_gets_an_id_a_time_and_a_correlation(publisher, bus):
    sent = publisher.emit("git.push", {"at": datetime(2027, 1, 2, tzinfo=UTC)})

    [[entry]] = bus.requests
    assert (entry["EventBusName"], entry["Source"], entry["DetailType"]) == (
        "factbus-dev",
        "tests",
        "git.push",
    )
    event = Event.parse(bus.events[0])
    assert event.id == sent.event.id and uuid.UUID(event.id).version == 4
    assert abs(event.occurred_at - datetime.now(UTC)).total_seconds() < 60
    assert event.payload == {"at": "2027-01-02T00:00:00Z"}
    assert event.causation_id is None


def test_a_message_names_its_agent(publisher, bus):
    publisher.send(to="reviewer", payload={"pr": 7}, id="m1")
    assert (
        bus.events[0].items()
        >= {"category": "agent", "type": "message", "to": "reviewer", "id": "m1"}.items()
    )


def test_batches_respect_the_count_and_the_size(publisher, bus):
    publisher.emit_many([("git.push", {})] * 23)
    publisher.emit_many([("git.push", {"text": "é" * 130_000})] * 4)
    assert [len(request) for request in bus.requests] == [10, 10, 3, 3, 1]


def test_only_entries_that_can_succeed_are_retried(publisher, bus):
    bus.entry_errors = {"1": ["InternalFailure", "ThrottlingException"], "2": ["MalformedDetail"]}
    with pytest.raises(PublishError, match=r"1 of 4 events .* MalformedDetail") as raised:
        publisher.publish(numbered(publisher, 4))

    assert [len(request) for request in bus.requests] == [4, 1, 1]
    assert [(unsent.event.id, unsent.permanent) for unsent in raised.value.unsent] == [("2", True)]
    assert [sent.event.id for sent in raised.value.published] == sorted(bus.ids) == ["0", "1", "3"]


def test_what_was_not_sent_can_be_resent_under_the_same_ids(publisher, bus):
    bus.entry_errors = {"11": ["InternalFailure"] * 4}
    with pytest.raises(PublishError) as raised:
        publisher.publish(numbered(publisher, 12))
    publisher.publish(unsent.event for unsent in raised.value.unsent)
    assert bus.ids == [str(number) for number in range(12)]


def test_a_missing_bus_raises_although_aws_would_accept_the_event(publisher, bus):
    bus.exists = False
    with pytest.raises(BusNotFoundError, match="no bus factbus-dev in us-east-1"):
        publisher.emit("git.push")
    assert bus.requests == []


def test_a_long_lived_publisher_notices_that_its_bus_was_deleted(publisher, bus):
    def refused():
        try:
            publisher.emit("git.push")
        except BusNotFoundError:
            return True

    assert not refused()
    bus.exists = False
    wait_until(refused)


def test_a_bus_that_cannot_be_confirmed_names_the_permission(publisher, bus):
    bus.failing["DescribeEventBus"] = "AccessDeniedException"
    with pytest.raises(PublishError, match="events:DescribeEventBus"):
        publisher.emit("git.push")


@pytest.mark.parametrize(
    ("environment", "stage", "expected"),
    [
        ({"FACTBUS_STAGE": "prod"}, None, "factbus-prod"),
        ({"FACTBUS_BUS": "factbus-qa"}, None, "factbus-qa"),
        ({"FACTBUS_BUS": "factbus-qa"}, "prod", "factbus-prod"),
    ],
)
def test_the_argument_or_else_the_environment_chooses_the_bus(bus, monkeypatch, environment, stage, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    Publisher("tests", stage).emit("git.push")
    assert bus.requests[0][0]["EventBusName"] == expected


def test_a_stage_and_a_bus_that_disagree_are_refused(bus, monkeypatch):
    monkeypatch.setenv("FACTBUS_STAGE", "prod")
    monkeypatch.setenv("FACTBUS_BUS", "factbus-dev")
    with pytest.raises(FactbusError, match="unset one"):
        Publisher("tests").emit("git.push")


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {}


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        ({"a": [1, float("nan")]}, r"payload\.a\.1: JSON has no NaN"),
        ({"a": Decimal("Infinity")}, "no NaN or Infinity"),
        ({"a": object()}, "cannot be written as JSON"),
        ({"a": "\ud800"}, "lone surrogate"),
        (nested(65), "limit of 64 levels"),
        ({"a": "x" * 2**24}, "limit of 16 MiB"),
        ([1], "payload"),
    ],
    ids=["nan", "infinity", "object", "surrogate", "deep", "large", "list"],
)
def test_a_payload_that_json_cannot_carry_stops_the_whole_call(publisher, bus, spool_root, payload, reason):
    with pytest.raises(InvalidEventError, match=reason):
        publisher.emit_many([("git.push", nested(64)), ("git.push", payload)])
    with pytest.raises(InvalidEventError, match=reason):
        publisher.emit_nowait("git.push", payload)
    assert bus.requests == [] and not spool_root.exists()


def test_concurrent_handlers_each_pass_on_their_own_cause(publisher):
    async def handle(cause):
        with handling(cause):
            await asyncio.sleep(0)
            return await asyncio.to_thread(publisher.event, "git.push")

    async def handle_all():
        return await asyncio.gather(*map(handle, causes))

    causes = numbered(publisher, 3)
    effects = asyncio.run(handle_all())
    assert [(e.correlation_id, e.causation_id) for e in effects] == [(c.correlation_id, c.id) for c in causes]
    assert publisher.event("git.push").causation_id is None


def test_importing_factbus_loads_no_library():
    script = "import sys, factbus; factbus.FactbusError; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"botocore", "pydantic", "msgspec"} & set(loaded.stdout.split())
