"""The in-process stack, with an owner for requests and a watcher of everything else about incidents."""

from contextlib import nullcontext
from functools import partial

import pytest

from factbus.domain.arrival import Arrival
from factbus.domain.event import Event
from factbus.incidents import turns
from factbus.incidents.queries import show_incident
from factbus.ingest.examination import examine
from tests.support.deployed import event
from tests.support.in_process import in_process

CONSUMERS = {name: {"type": "webhook", "url": f"${{RECEIVER_URL}}/{name}"} for name in ("owner", "watcher")}
ROUTES = [
    {"name": "everything", "match": {"events": ["incident.*"]}, "to": ["watcher"]},
    {"name": "requests", "match": {"events": ["incident.investigation_requested"]}, "to": ["owner"]},
]


@pytest.fixture
def bus(moto_endpoints, tmp_path, receiver):
    with in_process(tmp_path / "config", receiver, consumers=CONSUMERS, routes=ROUTES) as running:
        yield running


class Outage:
    """One incident. Each thing told about it is ingested at once."""

    name = "db down"

    def __init__(self, bus):
        self._bus = bus

    def event(self, what="observed", **payload):
        return event(f"incident.{what}", {"incident": self.name, **payload})

    def tell(self, what, **payload):
        self._bus.put(detail := self.event(what, **payload))
        self._bus.run()
        return detail

    def observe(self, severity):
        return self.tell("observed", severity=severity)

    def shown(self):
        return show_incident(self._bus.stack, self.name)

    def has(self, *fields):
        return tuple(map(self.shown().get, fields))

    @property
    def requests(self):
        return [call.json for call in self._bus.receiver.calls("/owner")]

    @property
    def requested(self):
        return [request["payload"]["revision"] for request in self.requests]


@pytest.fixture
def outage(bus):
    return Outage(bus)


@pytest.fixture
def overtake(bus, monkeypatch):
    """Another process commits these events between our next read of an incident and our transaction."""
    monkeypatch.setattr(turns, "_LOCKS", (nullcontext(),))  # it would have locks of its own

    def commit_first(details, real):
        stack = bus.new_stack()
        for detail in details:
            arrival = Arrival(bus_id=detail["id"], detail="", accepted_at=bus.clock())
            assert examine(stack, stack.live_config.get(), arrival, Event.parse(detail)).recording
        return real()

    return lambda *details: bus.dynamodb.fail("transact_write_items", partial(commit_first, details))
