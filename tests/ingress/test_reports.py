import pytest

from tests.support.deployed import event


@pytest.fixture
def job(door):
    """Acknowledged by the consumers `slow` and `other`."""
    sent = event("agent.dispatch")
    for path in ("/slow", "/other"):
        door.receiver.answer(path, 202)
    door.bus.put(sent)
    door.bus.run()
    return sent


def report(door, consumer, status="completed", **fields):
    key = door.receiver.calls(f"/{consumer}")[0].headers["webhook-id"]
    return door.post("done", {"delivery": key, "status": status, **fields})


def test_a_report_completes_its_delivery_and_a_later_one_changes_nothing(door, job):
    assert door.bus.delivery(job, "slow").state == "acknowledged"
    answers = [report(door, "slow", result={"rows": 3}), report(door, "slow", "failed")]
    assert [(each.status, each.state) for each in answers] == [(200, "completed")] * 2
    assert door.bus.delivery(job, "slow").state == "completed"


def test_a_reported_failure_is_tried_again(door, job):
    assert report(door, "slow", "failed", reason="disk full").state == "waiting"
    door.bus.run(30, step=5)
    assert len(door.receiver.calls("/slow")) == 2


def test_a_reporter_speaks_only_for_its_own_consumers(door, job):
    assert report(door, "other").status == 403
    assert door.bus.delivery(job, "other").state == "acknowledged"


def test_a_broken_report_is_told_its_cause(door, job):
    for answer, status, cause in [
        (report(door, "slow", "done"), 400, "status: must be completed or failed"),
        (report(door, "slow", reslt=1), 400, "unknown field `reslt`"),
        (report(door, "slow", delivery="7"), 400, "not a delivery key"),
        (report(door, "slow", delivery=f"dlv_{'0' * 40}_slow"), 404, "no delivery"),
    ]:
        assert answer.status == status and cause in answer.error
    assert door.bus.delivery(job, "slow").state == "acknowledged"
