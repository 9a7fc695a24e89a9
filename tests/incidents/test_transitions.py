"""Transitions and evidence name the revision that they saw, and count only while it is current."""

import pytest

from factbus.errors import FactbusError
from factbus.incidents.queries import count_open, list_incidents
from factbus.incidents.resolving import IncidentMovedOnError, resolve
from factbus.operations.consumers import missed_by


@pytest.mark.parametrize("closed", ["resolved", "dismissed"])
def test_a_later_observation_reopens_a_closed_incident_and_the_peak_stays(bus, outage, receiver, closed):
    outage.observe(4)
    closing = outage.tell(closed, revision=1, reason="rolled back")
    assert (outage.has("state", "revision"), count_open(bus.stack)) == ((closed, 2), 0)
    assert outage.shown()["timeline"][-1]["text"] == "rolled back"
    assert len(receiver.calls("/watcher", id=closing["id"])) == 1
    outage.observe(2)
    assert outage.has("state", "severity", "peak_severity", "revision") == ("open", 2, 4, 3)
    assert count_open(bus.stack) == 1


def test_a_downgrade_lowers_the_severity_and_never_raises_it(outage):
    outage.observe(4)
    outage.tell("downgraded", revision=1, severity=2)
    outage.tell("downgraded", revision=2, severity=3)
    assert outage.has("severity", "peak_severity", "revision") == (2, 4, 2)
    outage.observe(3)
    assert outage.has("severity", "peak_severity") == (3, 4)


@pytest.mark.parametrize(
    ("what", "more"), [("resolved", {}), ("dismissed", {}), ("downgraded", {"severity": 1}), ("evidence", {})]
)
def test_what_names_another_revision_is_kept_as_stale_and_not_routed(bus, outage, receiver, what, more):
    outage.observe(3)
    outage.observe(3)
    for revision in (1, 3):
        late = outage.tell(what, revision=revision, **more)
        [withheld] = bus.fact(late).decision.withheld
        assert withheld.consumer == "watcher"
        assert withheld.reason == f"stale: it names revision {revision}, and the incident is at revision 2"
        assert receiver.calls("/watcher", id=late["id"]) == []
    assert outage.has("state", "severity", "revision", "examined_revision") == ("open", 3, 2, None)
    assert [entry["stale"] for entry in outage.shown()["timeline"]] == [False, False, True, True]


@pytest.mark.parametrize("what", ["resolved", "evidence"])
def test_an_observation_that_gets_in_first_makes_it_stale(bus, outage, overtake, what):
    outage.observe(3)
    overtake(outage.event(severity=3))
    assert bus.fact(outage.tell(what, revision=1)).note.startswith("stale")
    assert outage.has("state", "revision", "examined_revision") == ("open", 2, None)


def test_an_observation_that_loses_to_a_resolution_reopens_the_incident(bus, outage, overtake):
    outage.observe(4)
    overtake(outage.event("resolved", revision=1))
    outage.observe(2)
    assert (outage.has("state", "severity", "revision"), count_open(bus.stack)) == (("open", 2, 3), 1)


def test_resolving_what_was_never_observed_makes_no_incident(bus, outage):
    assert bus.fact(outage.tell("resolved", revision=1)).note == "stale: there is no such incident"
    assert (list_incidents(bus.stack), count_open(bus.stack)) == ([], 0)


def test_enrichers_of_one_revision_do_not_make_each_other_stale(bus, outage, receiver):
    outage.observe(3)
    found = [outage.event("evidence", revision=1, summary=each, hosts=["a"]) for each in ("logs", "deploys")]
    bus.put(*found)
    bus.run()
    assert [len(receiver.calls("/watcher", id=each["id"])) for each in found] == [1, 1]
    assert outage.has("revision", "examined_revision") == (1, 1)


def test_evidence_is_bounded(bus, outage):
    outage.observe(3)
    too_much = [
        {"summary": "x" * 2001},
        {"lines": [0] * 21},
        {"a": {"b": {}}},
        dict.fromkeys("abcdefghjklmnop"),
    ]
    bus.put(*(outage.event("evidence", revision=1, **fields) for fields in too_much))
    bus.run()
    assert [letter.kind for letter in bus.letters()] == ["rejected"] * 4


def test_only_a_closed_incident_expires(bus, outage):
    def expires():
        return next("ttl" in row for row in bus.rows() if row["sk"]["S"] == "state")

    outage.observe(1)
    assert not expires()
    outage.tell("resolved", revision=1)
    assert expires()
    outage.observe(1)
    assert not expires()


def test_an_operator_is_told_whether_a_resolution_took_effect(bus, outage, receiver):
    outage.observe(1)
    outage.observe(1)
    with pytest.raises(IncidentMovedOnError, match="open at revision 2, and you saw revision 1"):
        resolve(bus.stack, outage.name, revision=1)
    with pytest.raises(FactbusError, match=r"payload\.reason"):
        resolve(bus.stack, outage.name, reason="x" * 2001)
    assert [resolve(bus.stack, outage.name)["revision"] for _ in range(2)] == [3, 3]
    assert resolve(bus.stack, outage.name, dismiss=True)["state"] == "dismissed"
    bus.run()
    assert (len(receiver.calls("/watcher", type="resolved")), count_open(bus.stack)) == (1, 0)


def test_a_backfill_sends_nothing_stale_and_no_request_of_another_owner(bus, outage):
    observed = outage.observe(5)
    outage.tell("resolved", revision=7)
    assert outage.requested == [1]
    late = {"type": "webhook", "url": "http://127.0.0.1/late"}
    bus.apply(
        consumers={"late": late}, routes=[{"name": "all", "match": {"events": "incident.*"}, "to": "late"}]
    )
    assert [each.fact.event.id for each in missed_by(bus.stack, "late", 0, None)] == [observed["id"]]
