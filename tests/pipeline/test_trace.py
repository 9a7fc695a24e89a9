"""Any of an event's ids leads to all that happened to it."""

import json
from itertools import islice

import pytest

from factbus.domain.moments import moment_of, span_of
from factbus.errors import FactbusError
from factbus.operations.events import follow
from factbus.operations.trace import NotFoundError, trace
from tests.support.deployed import event


def test_each_kind_of_id_gives_the_causal_tree_with_attempts_and_receipts(bus, receiver):
    receiver.answer("/flaky", 500, 200)
    cause = event("test.retried", {"private": "text-41"})
    effect = event("test.unrouted", correlation_id=cause["correlation_id"], causation_id=cause["id"])
    [bus_id] = bus.put(cause)
    bus.run(3)
    repeat_id, _ = bus.put(cause | {"correlation_id": event()["correlation_id"]}, effect)
    bus.run(3)
    ids = (
        cause["id"],
        effect["id"],
        bus_id,
        repeat_id,
        cause["correlation_id"].upper(),
        str(bus.key(cause, "flaky")),
    )
    for wanted in ids:
        [root] = trace(bus.stack, wanted)["events"]
        [delivery] = root["deliveries"]
        assert (root["event_id"], root["routes"]) == (cause["id"], ["retried"])
        assert [(each["what"], each["detail"]) for each in delivery["steps"]] == [
            ("failed", "HTTP 500"),
            ("completed", "HTTP 200"),
        ]
        assert all(delivery["receipts"].values())
        assert [(each["event_id"], each["hops"]) for each in root["caused"]] == [(effect["id"], 1)]
        assert "text-41" not in json.dumps(root)
    assert [each["bus_id"] for each in trace(bus.stack, repeat_id)["events"][0]["repeats"]] == [repeat_id]


def test_an_event_id_leaves_out_the_unrelated_events_of_its_correlation(bus):
    first = event("test.unrouted")
    bus.put(first, event("test.unrouted", correlation_id=first["correlation_id"]))
    bus.run()
    assert [len(trace(bus.stack, first[name])["events"]) for name in ("id", "correlation_id")] == [1, 2]


def test_a_rejection_is_traced_to_its_dead_letter(bus):
    bus.deploy(settings={"audit": "beta"})
    sent = event("test.graded")
    [bus_id] = bus.put(sent)
    bus.run(3)
    for wanted in (bus_id, sent["id"], sent["correlation_id"]):
        [node] = trace(bus.stack, wanted)["events"]
        assert node["outcome"] == "rejected" and "severity" in node["dead_letter"]["reason"]


@pytest.mark.parametrize("wanted", ["", "nope", "L#open#test#0", "x" * 5000])
def test_an_unknown_id_says_so(bus, wanted):
    bus.put(event("test.graded"))
    bus.run()
    with pytest.raises(NotFoundError):
        trace(bus.stack, wanted)


def test_facts_are_listed_by_type_and_time_and_followed_once_each(bus):
    events = [event("test.unrouted"), event("security.finding"), event("test.single")]
    for each in events:
        bus.put(each)
        bus.run(3)
    second = bus.fact(events[1]).recorded_at

    def ids(facts):
        return [fact.event.id for fact in facts]

    assert ids(bus.stack.facts.between(None, None, types=["test.*"], page=1)) == [
        events[0]["id"],
        events[2]["id"],
    ]
    assert ids(bus.stack.facts.between(second, None, newest_first=True)) == [events[2]["id"], events[1]["id"]]
    following = follow(bus.stack, second)
    assert ids(islice(following, 2)) == [events[1]["id"], events[2]["id"]]
    bus.put(late := event("test.unrouted"))
    bus.run()
    assert next(following).event.id == late["id"]


@pytest.mark.parametrize(
    ("text", "moment"),
    [("2h", 92800), ("1970-01-02", 86400), ("1970-01-02t01:00+01:00", 86400), ("1970-01-02 00:01", 86460)],
)
def test_a_time_is_a_duration_ago_or_iso_8601(text, moment):
    assert moment_of(text, now=100_000) == moment


@pytest.mark.parametrize("text", ["yesterday", "2027", "01/02/2027"])
def test_an_ambiguous_time_is_refused(text):
    with pytest.raises(FactbusError, match="is no time"):
        moment_of(text, now=0)


@pytest.mark.parametrize(("since", "until", "words"), [("", None, "is empty"), ("1h", "2h", "swap them")])
def test_a_range_that_cannot_be_meant_is_refused(since, until, words):
    with pytest.raises(FactbusError, match=words):
        span_of(since, until, now=100_000)
