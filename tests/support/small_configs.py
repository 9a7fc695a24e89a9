"""Small configs and events, built in memory."""

from hypothesis import settings

from factbus.domain.config import Config
from factbus.domain.event import Event

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TYPES = {"agent": ["fail", "complete"], "git": ["push", "commit"], "security": ["alert", "scan"]}
ENVELOPE = {
    "category": "agent",
    "type": "fail",
    "source": "tests",
    "timestamp": "2027-01-02T12:00:00Z",
    "correlation_id": "3f2b8c1e-5a47-4d0b-9c6e-1f7a2d4e8b90",
    "payload": {},
}


def route(name, events, to="a", *, payload=None, source=None, version=None, **fields):
    match = {"events": events, "payload": payload, "source": source, "version": version}
    return {"name": name, "match": match, "to": to, **fields}


def config_of(*routes, consumers=None, types=TYPES, schema=None, **settings):
    consumers = {"a": {}, "b": {}} if consumers is None else consumers
    event_type = {"schemas": {1: schema or {}, 2: {}}}
    return Config(
        categories={name: {"types": dict.fromkeys(each, event_type)} for name, each in types.items()},
        routes=routes,
        consumers={
            n: {"type": "webhook", "url": "http://127.0.0.1/", **each} for n, each in consumers.items()
        },
        settings=settings,
    )


def event_of(name="agent.fail", payload=None, **fields):
    category, kind = name.split(".")
    return Event.parse(ENVELOPE | {"category": category, "type": kind, "payload": payload or {}} | fields)
