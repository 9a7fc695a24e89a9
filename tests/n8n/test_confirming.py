"""How an acknowledged delivery ends."""

from itertools import count

import pytest

from factbus.delivery.reports import report
from factbus.domain.event import timestamp_of
from tests.n8n.fake_n8n import STARTING_PAGE, from_workflow
from tests.support.deployed import event
from tests.support.receiver import Answer

HOOK = "/webhook/flow"
STARTED = from_workflow({"message": "Workflow was started"})


@pytest.fixture
def after(bus):
    """Sends one event, and gives its delivery after so many more seconds."""
    detail = event()

    def later(seconds, step=1):
        if not bus.fact(detail):
            bus.put(detail)
        bus.run(seconds, step=step)
        return bus.delivery(detail, "flow")

    return later


def test_the_receipts_follow_the_execution(n8n, flow, after):
    flow()
    n8n.answer(HOOK, n8n.acknowledging("running"))
    taken = after(3)
    assert (taken.state, bool(taken.delivered_at), taken.processed_at) == ("acknowledged", True, None)
    n8n.executions["1"]["status"] = "success"
    done = after(5)
    assert done.delivered_at < done.processed_at == done.completed_at
    assert (done.execution_id, done.steps[-1].seconds) == ("1", 0.25)


@pytest.mark.parametrize("status", ["error", "crashed", "canceled"])
def test_a_failed_execution_is_retried_and_then_dead_lettered(bus, n8n, flow, after, status):
    flow()
    n8n.answer(HOOK, n8n.acknowledging(status))
    ended = after(240, step=10) if status == "crashed" else after(10)
    assert (ended.state, len(n8n.calls(HOOK))) == ("dead", 2)
    [letter] = bus.letters()
    assert "execution 2" in letter.reason and "node Last" in letter.reason and "boom" not in letter.reason


@pytest.mark.parametrize(("timeout", "runs_for"), [(10, 50), (300, 250)])
def test_a_live_execution_that_n8n_marked_as_crashed_is_not_run_again(n8n, flow, after, timeout, runs_for):
    flow(timeout_seconds=timeout)
    n8n.answer(HOOK, n8n.acknowledging("crashed"))
    assert after(runs_for, step=10).state == "acknowledged"
    n8n.executions["1"]["status"] = "success"
    assert (after(70, step=10).state, len(n8n.calls(HOOK))) == ("completed", 1)


@pytest.mark.parametrize("status", ["running", "waiting"])
def test_an_unfinished_execution_is_never_run_again_and_is_polled_sparingly(n8n, flow, after, status):
    flow(completion_timeout=10, max_wait="10m")
    n8n.answer(HOOK, n8n.acknowledging(status))
    assert after(120, step=3).state == "acknowledged"
    assert len(n8n.asked) <= 14
    assert (after(660, step=60).state, len(n8n.calls(HOOK))) == ("unconfirmed", 1)


@pytest.mark.parametrize(
    "trouble", [STARTING_PAGE, Answer(404, "Cannot GET"), Answer(401), Answer(hang_up=True)]
)
def test_trouble_with_the_api_decides_nothing(n8n, flow, after, trouble):
    flow()
    n8n.answer(HOOK, n8n.acknowledging("success"))
    n8n.api_answer = trouble
    assert after(10).state == "acknowledged"
    n8n.api_answer = None
    assert (after(10).state, len(n8n.calls(HOOK))) == ("completed", 1)


def test_an_execution_that_someone_retried_in_n8n_is_not_run_a_third_time(n8n, flow, after):
    flow()
    n8n.answer(HOOK, n8n.acknowledging("error", retrySuccessId="2"))
    after(0)
    n8n.run("success", mode="retry")
    assert (after(3).state, len(n8n.calls(HOOK))) == ("completed", 1)


def test_another_executions_id_in_a_result_is_not_taken_for_its_own(n8n, flow, after):
    flow()
    n8n.answer(HOOK, from_workflow({"executionId": n8n.run("error", ago=3600)["id"]}))
    assert (after(5).state, len(n8n.calls(HOOK))) == ("unconfirmed", 1)


def test_an_n8n_whose_clock_is_behind_still_has_its_failures_seen(n8n, flow, after):
    flow()
    n8n.answer(HOOK, n8n.acknowledging("error", ago=3600))
    assert after(10).state == "dead"


@pytest.mark.parametrize("fields", [{"api_key_secret": None}, {}])
def test_an_execution_that_cannot_be_looked_up_is_unconfirmed(n8n, flow, after, fields):
    flow(**fields)
    n8n.answer(HOOK, from_workflow({"executionId": "404"}))
    assert after(3).state == "unconfirmed"


@pytest.mark.parametrize("lost", [Answer(hang_up=True), Answer(504)])
def test_a_call_whose_answer_was_lost_is_not_repeated_while_it_runs(n8n, flow, after, lost):
    flow()
    n8n.answer(HOOK, lambda call: n8n.run("running", call) and lost)
    assert after(40).state == "acknowledged"
    n8n.executions["1"]["status"] = "success"
    assert (after(40).state, len(n8n.calls(HOOK))) == ("completed", 1)


def test_a_lost_call_that_n8n_has_queued_is_followed_by_its_id(n8n, flow, after):
    flow()
    n8n.answer(HOOK, lambda call: n8n.run("new", call, startedAt=None) and Answer(hang_up=True))
    waiting = after(30)
    assert (waiting.state, waiting.execution_id, len(n8n.calls(HOOK))) == ("acknowledged", "1", 1)
    assert n8n.asked[-1].startswith("/api/v1/executions/1?")


def test_a_lost_call_that_n8n_ran_after_its_restart_is_not_repeated(n8n, flow, after):
    flow()
    n8n.answer(HOOK, lambda call: n8n.run("new", call, startedAt=None) and Answer(hang_up=True))
    n8n.api_answer = STARTING_PAGE
    after(30)
    n8n.executions["1"] |= {"status": "success", "startedAt": timestamp_of(n8n.clock())}
    for _ in range(150):
        n8n.run("success")
    n8n.api_answer = None
    done = after(20)
    assert (done.state, done.execution_id, len(n8n.calls(HOOK))) == ("completed", "1", 1)


def test_a_lost_call_that_started_nothing_is_retried(n8n, flow, after):
    flow()
    n8n.answer(HOOK, Answer(hang_up=True), from_workflow())
    done = after(25)
    assert (done.state, done.attempts) == ("completed", 2)


def test_a_doorbell_rung_while_it_was_acknowledged_also_makes_the_retry(bus, n8n, flow, after):
    flow()
    n8n.answer(HOOK, n8n.acknowledging("running"), from_workflow())
    after(0)
    bus.lose_messages(bus.queue_of("flow"))
    bus.pass_time(60)
    bus.sweep()
    n8n.executions["1"]["status"] = "crashed"
    heard = count()

    def hear(handle, *arguments):
        assert next(heard) < 20, "the doorbell keeps coming back"
        return handle(*arguments)

    bus.around_invocation = hear
    done = after(5)
    assert (done.state, done.attempts) == ("completed", 2)


def test_a_workflow_can_report_back_by_its_delivery_key(bus, n8n, flow, after):
    flow(reports_back=True)
    n8n.answer(HOOK, STARTED)
    key = after(2).key
    assert report(bus.stack, key, completed=False, reason="no disk").state == "waiting"
    assert after(3).state == "acknowledged"
    assert report(bus.stack, key, completed=True).state == "completed"
    assert report(bus.stack, key, completed=False).state == "completed"


def test_a_report_that_never_comes_is_a_failure(n8n, flow, after):
    flow(reports_back=True, completion_timeout=5)
    n8n.answer(HOOK, STARTED)
    assert "no report came" in after(20).reason
