"""From the message that an AWS schedule sends to the fact."""

from datetime import UTC, datetime

import pytest
from botocore.exceptions import EndpointConnectionError

from factbus.domain.firing import SCHEDULED_TIME
from factbus.operations.apply import NeedsDeployError
from factbus.schedules.firings import Firings
from factbus.schedules.triggers import aws_triggers, emulator_trigger
from tests.support.in_process import in_process
from tests.support.receiver import Receiver

QUEUE = "factbus-dev_schedule"
SCHEDULES = {
    "nightly": {"cron": "30 2 * * *", "timezone": "Europe/Berlin", "payload": {"note": SCHEDULED_TIME}},
    "often": {"rate": "15m"},
}


@pytest.fixture
def bus(moto_endpoints, tmp_path):
    sections = {
        "taxonomy": {"schedule": {"types": {"cron_trigger": {"schemas": {1: {"type": "object"}}}}}},
        "routes": [{"name": "all", "match": {"events": ["schedule.*"]}, "to": ["job"]}],
        "consumers": {"job": {"type": "webhook", "url": "${RECEIVER_URL}/job"}},
        "settings": {"schedules": SCHEDULES},
    }
    with Receiver() as receiver, in_process(tmp_path, receiver, **sections) as running:
        yield running


def fire_nightly(bus, at):
    trigger = next(aws_triggers(bus.config().settings.schedules))
    bus.add_message(QUEUE, trigger.message.replace(SCHEDULED_TIME, at))
    return handle(bus)


def handle(bus):
    again = Firings(bus.stack).handle(bus.stack.queues.receive(QUEUE, hide_for=3600), 0)
    bus.run(3)
    return again


def test_a_double_firing_is_one_fact_even_across_a_deploy(bus):
    trigger = next(aws_triggers(bus.config().settings.schedules))
    assert fire_nightly(bus, "2027-01-05T01:30:00Z") == {}
    bus.deploy(settings={"schedules": {"nightly": {"rate": "1h", "payload": {"note": "other"}}}})
    bus.add_message(QUEUE, trigger.message.replace(SCHEDULED_TIME, "2027-01-05T01:30:00Z"))
    handle(bus)

    [call] = bus.receiver.calls("/job")
    assert call.json["id"] == "nightly@2027-01-05T01:30:00Z"
    assert call.json["payload"] == {
        "note": SCHEDULED_TIME,
        "schedule": "nightly",
        "scheduled_time": "2027-01-05T01:30:00Z",
        "cron": "30 2 * * *",
    }
    assert bus.letters() == []


def test_each_scheduled_time_is_a_fact_with_a_correlation_of_its_own(bus):
    fire_nightly(bus, "2027-01-05T01:30:00Z")
    fire_nightly(bus, "2027-01-06T01:30:00Z")
    assert len({call.json["correlation_id"] for call in bus.receiver.calls("/job")}) == 2


def test_a_firing_waits_while_the_bus_is_away(bus):
    def away(**_):
        raise EndpointConnectionError(endpoint_url="the bus")

    bus.clients["events"].put_events = away
    assert len(fire_nightly(bus, "2027-01-05T01:30:00Z")) == 1


@pytest.mark.parametrize(
    ("sent", "due"), [("01:30:09", ["nightly", "often"]), ("02:30:00", ["often"]), ("01:31:00", [])]
)
def test_locally_a_tick_fires_what_is_due_in_its_minute(bus, sent, due):
    firing = emulator_trigger(bus.config().settings.schedules).firing
    sent_at = datetime.fromisoformat(f"2027-01-05T{sent}").replace(tzinfo=UTC).timestamp()
    assert [event.id for event in firing.events(sent_at)] == [f"{n}@2027-01-05T{sent[:5]}:00Z" for n in due]


def test_a_changed_schedule_needs_a_deploy(bus):
    with pytest.raises(NeedsDeployError, match=r"settings\.schedules"):
        bus.apply(settings={"schedules": {"often": {"rate": "5m"}}})
