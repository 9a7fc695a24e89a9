"""The short runs of the fault suite, on one deployed stack. `python -m tests.faults` makes the long ones."""

import pytest

from tests.faults import outages
from tests.faults.rig import rigged
from tests.faults.storm import RATES, Storm

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("faults")) as running:
        yield running


def kinds(findings):
    return {finding.kind for finding in findings}


def test_a_consumer_that_was_down_gets_everything_with_nothing_done_by_hand(rig):
    findings, figures = outages.outage(rig, seconds=5, events=30)
    assert (findings, figures["calls"], figures["dead_letters"]) == ([], 30, 0)


def test_a_storm_of_faults_loses_nothing_doubles_nothing_and_repeats_no_call_without_cause(rig):
    storm = Storm(rig, events=300, seed=1, rates=RATES | {"kill": 0.01})
    assert storm.run() == []
    figures = storm.figures()
    assert figures["faults"].keys() >= RATES.keys()
    assert figures["dead_letters"].keys() == {"exhausted", "rejected", "conflict"}


def test_the_checker_finds_repeated_calls_when_the_lease_is_taken_out(rig):
    findings = Storm(rig, events=50, seed=2, without="lease", rates={"repeat of a doorbell": 1}).run()
    assert "repeated" in kinds(findings)


def test_the_checker_finds_lost_events_when_the_sweep_is_taken_out(rig):
    findings = Storm(rig, events=50, seed=3, without="sweep", rates={"drop of a doorbell": 0.8}).run()
    assert "lost" in kinds(findings)


def test_a_healthy_consumer_gets_its_events_while_500_wait_for_one_that_hangs(rig):
    findings, figures = outages.hang(rig, waiting=500, events=30)
    assert findings == []
    assert figures["waiting_at_end"] >= 500
