"""Observations build an incident, in the transaction of their fact."""

import itertools

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from factbus.incidents.queries import UnknownIncidentError, count_open, list_incidents, show_incident
from factbus.incidents.resolving import resolve
from tests.support.deployed import event
from tests.support.fake_aws import aws_error, cancelled
from tests.support.small_configs import SEEDED

_names = itertools.count()


def observed(name, severity, **fields):
    return event("incident.observed", {"incident": name, "severity": severity}, **fields)


def test_a_repeat_counts_once_and_a_second_monitor_counts_again(bus, outage):
    seen = outage.observe(2)
    bus.put(seen, seen | {"source": "other-monitor"})
    bus.run(3)
    assert outage.has("observations", "revision", "severity", "state") == (2, 2, 2, "open")
    assert [entry["source"] for entry in outage.shown()["timeline"]] == ["tests", "other-monitor"]
    assert bus.fact(seen).note == "opened its incident"


def test_an_id_reused_for_another_severity_changes_nothing(bus, outage):
    bus.put(outage.event(severity=5) | {"id": outage.observe(2)["id"]})
    bus.run()
    assert outage.has("observations", "severity", "requests") == (1, 2, 0)
    assert [letter.kind for letter in bus.letters()] == ["conflict"]


def test_the_payload_is_strict(bus, outage):
    wrong = [{"severity": each} for each in (True, "3", 0, 6, 2.5, None)] + [{}, {"severity": 3, "more": 1}]
    bus.put(*(outage.event(**payload) for payload in wrong), observed(7, 3), observed("", 3))
    bus.run()
    assert [letter.kind for letter in bus.letters()] == ["rejected"] * 10
    assert list_incidents(bus.stack) == []
    outage.observe(3.0)
    assert repr(outage.shown()["severity"]) == "3"


@settings(SEEDED, max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(severities=st.lists(st.integers(1, 5), min_size=1, max_size=4), data=st.data())
def test_any_order_and_repetition_gives_the_same_incident(bus, severities, data):
    name = f"incident-{next(_names)}"
    seen = [observed(name, severity) for severity in severities]
    repeats = data.draw(st.lists(st.integers(0, len(seen) - 1), max_size=3))
    for at in data.draw(st.permutations([*range(len(seen)), *repeats])):
        bus.put(seen[at])
        if data.draw(st.booleans()):
            bus.ingest()
    bus.ingest()
    shown = show_incident(bus.stack, name)
    assert (shown["severity"], shown["peak_severity"], shown["state"]) == (*[max(severities)] * 2, "open")
    assert (shown["observations"], shown["revision"]) == (len(seen), len(seen))


def test_a_failed_transaction_leaves_nothing_and_the_event_comes_again(bus, outage):
    bus.dynamodb.fail("transact_write_items", aws_error("InternalServerError"))
    outage.observe(4)
    assert (bus.rows(), count_open(bus.stack)) == ([], 0)
    bus.run(3)
    assert (outage.has("observations", "severity"), count_open(bus.stack)) == ((1, 4), 1)


def test_a_commit_whose_answer_was_lost_counts_once(bus, outage):
    def lost(real):
        real()
        raise aws_error("InternalServerError")

    bus.dynamodb.fail("transact_write_items", lost)
    outage.observe(4)
    bus.run(3)
    assert (outage.has("observations"), count_open(bus.stack)) == ((1,), 1)


def test_a_busy_incident_is_not_mistaken_for_a_duplicate(bus, outage):
    outage.observe(1)
    bus.dynamodb.fail("transact_write_items", *[cancelled("None", "None", "TransactionConflict")] * 8)
    outage.observe(1)
    bus.run(3)
    assert outage.has("observations") == (2,)
    assert bus.letters() == []


@pytest.mark.parametrize(
    ("mine", "theirs", "transactions"), [(2, 2, 2), (4, 2, 2), (3, 4, 3), (4, 3, 3), (2, 4, 3)]
)
def test_observations_that_race_both_count(bus, outage, overtake, mine, theirs, transactions):
    outage.observe(2)
    bus.dynamodb.calls.clear()
    overtake(outage.event(severity=theirs))
    outage.observe(mine)
    assert outage.has("observations", "revision", "severity") == (3, 3, max(mine, theirs))
    assert bus.dynamodb.calls["transact_write_items"] == transactions


def test_two_first_observations_that_race_open_one_incident(bus, outage, overtake):
    overtake(outage.event(severity=4))
    outage.observe(2)
    assert (outage.has("observations", "severity"), count_open(bus.stack)) == ((2, 4), 1)


def test_open_incidents_are_listed_first_and_the_last_changed_first(bus):
    names = ["a", "b#1", "c/../\n", "δ" * 256]
    for name in [*names, "a"]:
        bus.put(observed(name, 1))
        bus.run(1)
    resolve(bus.stack, "b#1")

    def listed(**wanted):
        return [each["incident"] for each in list_incidents(bus.stack, **wanted)]

    assert listed() == ["a", names[3], names[2], "b#1"]
    assert (listed(limit=2), listed(state="resolved")) == (["a", names[3]], ["b#1"])
    bus.dynamodb.calls.clear()
    assert (count_open(bus.stack), bus.dynamodb.calls) == (3, {"query": 1})
    with pytest.raises(UnknownIncidentError):
        show_incident(bus.stack, "A")


def test_a_long_timeline_shows_its_end_and_says_so(bus, outage):
    for severity in (1, 2, 3):
        outage.observe(severity)
    shown = show_incident(bus.stack, outage.name, limit=2)
    assert ([entry["severity"] for entry in shown["timeline"]], shown["timeline_truncated"]) == ([2, 3], True)


def test_an_incidents_name_stays_out_of_the_state_table_and_the_chores(bus, outage):
    outage.observe(1)
    [chore] = bus.messages(bus.names.chores)
    assert outage.name not in f"{chore} {bus.dynamodb.scan(TableName='state')}"
