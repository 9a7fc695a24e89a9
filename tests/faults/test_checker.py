"""The checker fails for each kind of wrong, and passes what the promises allow."""

from types import SimpleNamespace

import pytest

from tests.faults import checker
from tests.faults.checker import Seen
from tests.faults.workload import one, to

SENT = one("s", 1, "fanned", to("a"), secret="scrubbed")
RIVAL = one("s", 1, "fanned", to("a"), other=True)
SWITCHED = one("s", 1, "switched", to("a") + to("b"))
CALL = Seen("a", "s-1", {"n": 1}, "key", "first", 200, 0)
AGAIN = CALL._replace(call="second")


@pytest.mark.parametrize(
    ("sent", "seen", "excused", "kinds"),
    [
        ([SENT], [CALL], [], []),
        ([SENT], [], [], ["lost"]),
        ([SENT], [CALL._replace(status=500)], [], ["lost"]),
        ([SENT], [CALL._replace(status=500), AGAIN], [], []),
        ([SENT], [CALL, AGAIN], [], ["repeated"]),
        ([SENT], [CALL, AGAIN], ["first"], []),
        ([SENT], [CALL, AGAIN], ["second"], ["repeated"]),
        ([SENT], [CALL, AGAIN._replace(key="other")], ["first"], ["doubled"]),
        ([SENT], [CALL._replace(payload=SENT.detail["payload"])], [], ["altered"]),
        ([SENT], [CALL, AGAIN._replace(event_id="s-2")], [], ["stray"]),
        ([SENT._replace(valid=False)], [CALL], [], ["stray"]),
        ([SENT, RIVAL], [CALL._replace(payload=RIVAL.detail["payload"])], [], []),
        ([SENT, RIVAL], [CALL, AGAIN._replace(payload=RIVAL.detail["payload"])], ["first"], ["doubled"]),
        ([SWITCHED], [CALL._replace(consumer="b")], [], []),
        ([SWITCHED], [CALL, AGAIN._replace(consumer="b")], [], ["stray"]),
    ],
)
def test_calls_are_judged_by_what_was_sent(sent, seen, excused, kinds):
    assert [finding.kind for finding in checker.check_calls(sent, seen, excused)] == kinds


@pytest.mark.parametrize(
    ("facts", "kinds"),
    [(["s-1"], []), ([], ["lost fact"]), (["s-1", "s-1"], ["doubled"]), (["s-1", "s-2"], ["stray fact"])],
)
def test_each_identity_has_one_fact(facts, kinds):
    assert [finding.kind for finding in checker.check_facts([SENT, SENT, RIVAL], facts)] == kinds


@pytest.mark.parametrize(
    ("count", "kinds"), [(0, ["lost conflict letter"]), (1, []), (2, ["stray conflict letter"])]
)
def test_a_conflict_has_one_letter(count, kinds):
    letters = [SimpleNamespace(kind="conflict", event_id="s-1")] * count
    assert [finding.kind for finding in checker.check_refusals([SENT, RIVAL], letters)] == kinds


@pytest.mark.parametrize(("statuses", "kinds"), [([500, 500], []), ([500, 503], ["given up early"])])
def test_a_dead_letter_needs_its_failed_attempts(statuses, kinds):
    letter = SimpleNamespace(kind="exhausted", id="key", event_id="s-1", consumer="a", reason="HTTP 500")
    seen = [CALL._replace(status=status) for status in statuses]
    assert [finding.kind for finding in checker.check_deaths([letter], seen, [], attempts=2)] == kinds
