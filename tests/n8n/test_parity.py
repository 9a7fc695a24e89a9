"""Comparing a shadow with the direct trigger."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbus.domain.parity import Seen, compare
from factbus.errors import FactbusError
from factbus.n8n.parity import direct_log, fields_of, shadow_arrivals
from tests.n8n.fake_n8n import from_workflow
from tests.support.deployed import event
from tests.support.small_configs import SEEDED


def compared(direct, shadow, span=(0, 1000)):
    """Each side is a list of (time, run)."""
    sides = {"direct": direct, "shadow": shadow}
    seen = [
        Seen(side, at, "", {} if run is None else {"run": run}) for side in sides for at, run in sides[side]
    ]
    return compare(seen, ["run"], 10, span)


def test_each_kind_of_difference_is_listed():
    found = compared([(1, 1), (2, 1), (3, 2), (4, 3), (5, None)], [(2, 1.0), (5, None), (50, 3), (60, "2")])
    assert (found.matched, found.parity) == (1, 1 / 8)
    assert [(each.only_in, each.why.split(",")[0]) for each in found.differences] == [
        ("direct", "a repeat"),
        ("direct", "the shadow never got it"),
        ("direct", "a repeat"),
        ("direct", "it has no run"),
        ("shadow", "it has no run"),
        ("shadow", "a repeat"),
        ("shadow", "the workflow never got it directly"),
    ]


def test_no_data_is_not_parity():
    assert compared([], []).parity is None


def test_a_pair_that_straddles_the_windows_start_matches():
    assert compared([(95, 1), (96, 2)], [(102, 1)], span=(100, 200)).parity == 1


@SEEDED
@given(st.lists(st.integers(0, 50), max_size=5), st.lists(st.integers(0, 50), max_size=5))
def test_it_pairs_as_many_as_can_be_paired(direct, shadow):
    few, many = sorted((direct, shadow), key=len)
    most = max(
        sum(abs(a - b) <= 10 for a, b in zip(few, order, strict=False)) for order in permutations(many)
    )
    assert compared([(at, 1) for at in direct], [(at, 1) for at in shadow]).matched == most


def test_a_log_is_read_as_people_write_it(tmp_path):
    lines = [
        '{"timestamp": "2027-01-02T13:00:00+01:00", "job": {"id": 1}}',
        "",
        '{"timestamp": 1798891200, "body": {"job": {"id": 1}}}',
        '{"timestamp": 1798891200000, "payload": {"job": {"id": 1}}}',
    ]
    (log := tmp_path / "log.jsonl").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    seen = list(direct_log(log, "timestamp", fields_of(["run=job.id"])))
    assert [(each.at, each.values) for each in seen] == [(1798891200, {"run": 1})] * 3


@pytest.mark.parametrize("line", ['{"run": 1', '{"run": 1}', '{"timestamp": "2027-01-02 12:00"}', "[1]"])
def test_a_bad_line_is_named_and_never_skipped(tmp_path, line):
    (log := tmp_path / "log.jsonl").write_text(f'{{"timestamp": 1}}\n{line}\n')
    with pytest.raises(FactbusError, match=r"log\.jsonl:2: "):
        list(direct_log(log, "timestamp", {"run": "run"}))


def test_only_what_the_shadow_receiver_took_has_arrived_and_as_it_was_scrubbed(bus, n8n, flow):
    scrubbing = {"name": "s", "match": {"events": ["test.ping"]}, "to": ["flow"], "scrub": ["secret"]}
    flow(mode="shadow", routes=[scrubbing])
    for run, answer in enumerate((from_workflow(), 403)):
        n8n.answer("/webhook/factbus-shadow", answer)
        bus.put(event(payload={"run": run, "secret": "s"}))
        bus.run()
    arrivals = shadow_arrivals(bus.new_stack(), "flow", fields_of(["run,secret"]), (0, bus.clock() + 1))
    assert [each.values for each in arrivals] == [{"run": 0}]
