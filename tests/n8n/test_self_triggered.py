"""Workflows that n8n starts by itself."""

import pytest

from factbus.health.overview import overview
from factbus.n8n.listing import list_workflows
from factbus.n8n.self_triggered import poll_self_triggered
from tests.n8n.fake_n8n import STARTING_PAGE


@pytest.fixture
def poll(bus, flow):
    """Polls, and gives what `nightly` has completed and failed in all."""

    def deploy_and_poll(*, on_worker=False, **fields):
        nightly = {"type": "n8n", "trigger": "schedule", "workflow_id": "w1", "sla_seconds": 5, **fields}
        flow(consumers={"nightly": nightly})
        poll_self_triggered(bus.new_stack(), bus.clock() + 30, on_worker=on_worker)
        return figures(bus).completed, figures(bus).failed

    return deploy_and_poll


def figures(bus):
    return next(each for each in overview(bus.new_stack()).consumers if each.name == "nightly")


def test_each_finished_run_counts_once(bus, n8n, poll):
    n8n.run("success", seconds=2, ago=7200), n8n.run("success", seconds=8, ago=60), n8n.run("crashed")
    n8n.run("error", workflowId="another")
    assert poll() == poll() == (2, 1)
    found = figures(bus)
    assert (found.avg_seconds, found.sla_violations, found.last_status) == (5, 2, "dead")
    listed = list_workflows(bus.new_stack().live_config.get().config, [found])[-1]
    assert (listed.trigger, listed.failure_rate, listed.last_execution) == ("schedule", 1 / 3, found.last_at)


@pytest.mark.parametrize("status", ["running", "waiting"])
def test_a_run_that_later_ones_overtake_still_counts(n8n, poll, status):
    slow = n8n.run(status)
    n8n.run("success")
    assert poll() == (1, 0)
    slow["status"] = "error"
    assert poll() == poll() == (1, 1)


def test_it_catches_up_over_several_pages_after_n8n_was_away(n8n, poll):
    for _ in range(250):
        n8n.run("success")
    n8n.api_answer = STARTING_PAGE
    assert poll() == (0, 0)
    n8n.api_answer = None
    assert poll() == (250, 0)
    n8n.asked.clear()
    assert (poll(), len(n8n.asked)) == ((250, 0), 1)


@pytest.mark.parametrize(("trigger", "failed"), [("schedule", 0), ("manual", 1)])
def test_a_run_from_the_editor_counts_only_for_a_manual_workflow(n8n, poll, trigger, failed):
    n8n.run("error", mode="manual")
    assert poll(trigger=trigger) == (0, failed)


def test_the_sweep_leaves_a_workers_workflows_to_the_worker(n8n, poll):
    n8n.run("success")
    assert (poll(via="worker"), poll(on_worker=True), n8n.asked) == ((0, 0), (0, 0), [])
    assert poll(via="worker", on_worker=True) == (1, 0)
