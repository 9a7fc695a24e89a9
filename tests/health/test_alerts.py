import json

import pytest
from botocore.exceptions import ClientError

from factbus.domain.figures import HOUR
from factbus.health.review import review_health
from factbus.operations.consumers import pause
from factbus.recovery.heartbeat import send_heartbeat
from tests.health.conftest import sections
from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.receiver import Answer


def test_one_episode_makes_one_alert_and_one_recovery(watched):
    for _ in range(3):
        watched.work(500)
        watched.review()
    assert watched.news() == ["dead_letter", "failure_rate_exceeded"]
    watched.bus.receiver.answer("/job", 200)
    watched.replay_all()
    watched.review(3)
    by_type = {each["type"]: each for each in watched.alerts()}
    assert len(watched.alerts()) == len(by_type) == 4
    alert, recovery = by_type["failure_rate_exceeded"], by_type["failure_rate_recovered"]
    assert (recovery["correlation_id"], recovery["causation_id"]) == (alert["correlation_id"], alert["id"])
    assert alert["payload"]["summary"] == "job: 1 of 1 deliveries failed in 15 min"

    watched.work(500)
    watched.review()
    assert watched.news().count("dead_letter") == 2


def test_a_day_of_successes_does_not_hide_an_outage(bus, watched):
    bus.stack.tallies.add_for_consumer("job", bus.clock() - 1500, {"completed": 100_000}, "completed")
    watched.work(500)
    watched.review()
    assert "failure_rate_exceeded" in watched.news()


def test_silence_is_no_recovery(watched):
    watched.work(500)
    watched.review()
    watched.review(2, every=HOUR)
    assert "failure_rate_recovered" not in watched.news()
    watched.work(200)
    watched.review()
    assert "failure_rate_recovered" in watched.news()


def test_a_consumers_thresholds_win_over_the_settings(watched):
    watched.configure({"alerts": {"failure_rate": 0, "dead_letters": 2}}, alerts={"failure_rate": "50%"})
    watched.work(500, 200)
    watched.review()
    assert watched.news() == []
    watched.work(500)
    watched.review()
    assert watched.news() == ["dead_letter", "failure_rate_exceeded"]


def test_a_delivery_that_is_still_open_past_its_sla_alerts_and_a_timely_one_recovers(bus, watched):
    watched.configure(sla_seconds=30)
    bus.put(event("test.single"))
    bus.ingest()
    watched.review()  # the relay gets to it only after this review
    assert watched.news() == ["sla_violated"]
    watched.review(every=HOUR)
    assert watched.news() == ["sla_violated"]
    watched.work(200)
    watched.review()
    assert watched.news() == ["sla_recovered", "sla_violated"]


def test_an_unconfirmed_delivery_raises_no_alert(watched):
    watched.configure(sla_seconds=0.001)
    watched.work(202, 202)
    watched.review(2)
    assert (watched.alerts(), watched.figures().health) == ([], "unconfirmed")


def test_a_paused_consumer_is_neither_late_nor_quiet(bus, watched):
    watched.configure(sla_seconds=5, expect_every="2m")
    pause(bus.stack, "job")
    watched.work(200)
    watched.review(4)
    assert watched.alerts() == []


def test_an_open_circuit_alerts_and_recovers(bus, watched):
    watched.work(503, 503, 503)
    watched.review()
    assert (watched.news(), watched.figures().health) == (["circuit_opened"], "failing")
    bus.receiver.answer("/job", 200)
    bus.run(90, step=15, sweeping=True)
    watched.review()
    assert watched.news() == ["circuit_closed", "circuit_opened"]


def test_a_consumer_that_is_down_alerts_though_one_delivery_cannot_open_its_circuit(bus, watched):
    watched.work(503)
    bus.run(60, step=15, sweeping=True)
    watched.review(every=0)
    assert (watched.news(), watched.figures().health) == ([], "degraded")
    bus.run(240, step=30, sweeping=True)
    watched.review(2)
    assert (watched.news(), watched.figures().health) == (["circuit_opened"], "failing")
    bus.receiver.answer("/job", 200)
    bus.run(600, step=120, sweeping=True)
    watched.review()
    assert (watched.news(), watched.figures().health) == (["circuit_closed", "circuit_opened"], "healthy")


def test_giving_up_on_a_consumer_that_is_down_is_no_recovery(bus, watched):
    watched.configure(max_wait="10m")
    watched.work(503)
    for _ in range(3):
        bus.run(300, step=60, sweeping=True)
        watched.review(every=0)
    assert watched.news() == ["circuit_opened", "dead_letter", "failure_rate_exceeded"]


def test_one_event_that_never_gets_through_does_not_make_a_working_consumer_unreachable(bus, watched):
    watched.work(200, 503)
    bus.run(300, step=30, sweeping=True)
    watched.review()
    assert (watched.news(), watched.figures().backlog) == ([], 1)


def test_a_weekly_consumer_goes_quiet_though_its_counters_are_long_gone(bus, watched):
    watched.configure(expect_every="7d")
    watched.work(200)
    watched.review()
    watched.review(every=6 * 24 * HOUR)
    assert watched.news() == []
    watched.review(2, every=25 * HOUR)
    assert (watched.news(), watched.figures().health) == (["went_quiet"], "failing")
    watched.work(200)
    watched.review()
    assert watched.news() == ["active_again", "went_quiet"]


def test_a_consumer_that_never_had_work_goes_quiet_too(watched):
    watched.configure(expect_every="5m")
    watched.review(2, every=200)
    assert watched.news() == []
    watched.review(every=200)
    assert watched.news() == ["went_quiet"]


def test_a_scheduled_workflow_alerts_on_a_failed_run_that_is_learnt_of_late(bus, watched):
    config = sections()
    config["consumers"]["nightly"] = {"type": "n8n", "trigger": "schedule", "workflow_id": "w1"}
    bus.deploy(**config | {"settings": {"n8n": {"base_url": bus.receiver.url, "api_key_secret": "n8n-key"}}})
    bus.stack.tallies.add_for_consumer("nightly", bus.clock() - 3 * HOUR, {"dead": 1}, "dead")
    watched.review(2)
    assert watched.news("nightly") == ["failure_rate_exceeded"]


@pytest.mark.parametrize(
    "channel",
    [500, 503, lambda call: 500 if call.json["payload"]["state"] == "recovered" else 200],
    ids=["failing", "unreachable", "failing on recoveries"],
)
def test_an_alert_about_a_failing_alert_channel_does_not_loop(bus, watched, channel):
    bus.receiver.answer("/pager", channel)
    watched.work(500)
    watched.review()
    bus.receiver.answer("/job", 200)
    watched.replay_all()
    watched.review(6, every=600)
    about_itself = watched.overview().totals.events_by_category["system"] - 4
    assert about_itself == 1
    assert [each.consumer for each in watched.overview().alerts] == ["pager"]


def test_a_rejection_alerts_and_no_alert_carries_a_payload(bus, watched):
    bus.put(event("test.graded", {"severity": "hunter2"}))
    watched.work(Answer(500, "cannot handle hunter2"), payload={"password": "hunter2"})
    watched.review()
    assert (watched.news(None), len(watched.alerts())) == (["dead_letter"], 3)
    assert "hunter2" not in json.dumps(watched.alerts())


def test_an_alert_that_could_not_be_sent_goes_out_with_the_next_review(bus, watched):
    watched.work(500)
    bus.sqs.fail("send_message_batch", aws_error("ServiceUnavailable"))
    with pytest.raises(ClientError):
        watched.review()
    watched.review(2)
    assert watched.news() == ["dead_letter", "failure_rate_exceeded"]


def test_a_review_that_dies_after_sending_repeats_no_alert(bus, watched):
    watched.review()
    watched.work(500)
    bus.dynamodb.fail("put_item", lambda real: real(), aws_error("InternalServerError"))
    with pytest.raises(ClientError):
        watched.review()
    watched.review(2)
    assert watched.news() == ["dead_letter", "failure_rate_exceeded"]
    assert watched.overview().totals.conflicts == 0


def test_of_two_reviews_at_once_only_one_alerts(bus, watched):
    watched.review()
    watched.work(500)
    stack = bus.new_stack()
    load = stack.gates.get_many

    def overtaken(names):
        bus.pass_time(1)
        review_health(bus.new_stack(), bus.clock() + 40)
        return load(names)

    stack.gates.get_many = overtaken
    review_health(stack, bus.clock() + 40)
    bus.run()
    assert watched.news() == ["dead_letter", "failure_rate_exceeded"]


def test_turning_alerts_off_ends_their_episodes_and_keeps_the_health(watched):
    watched.work(500)
    watched.review()
    watched.configure(alerts={"enabled": False})
    watched.review(2)
    assert (len(watched.news()), watched.overview().alerts, watched.figures().health) == (4, [], "failing")


def test_the_review_logs_the_three_metrics_of_the_alarms(bus, watched, capsys):
    watched.configure(via="worker")
    send_heartbeat(bus.stack)
    watched.work(200)
    watched.review(every=300)
    line = json.loads(capsys.readouterr().out.splitlines()[-1])
    [directive] = line["_aws"]["CloudWatchMetrics"]
    assert (directive["Namespace"], directive["Dimensions"], line["Stage"]) == ("factbus", [["Stage"]], "dev")
    assert {
        each["Name"]: line[each["Name"]] // 100 or line[each["Name"]] for each in directive["Metrics"]
    } == {
        "HeartbeatAgeSeconds": 3,
        "OldestWaitingSeconds": 3,
        "SilentWorkers": 1,
    }
    pause(bus.stack, "job")
    watched.review()
    line = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert (line["OldestWaitingSeconds"], line["SilentWorkers"]) == (0, 0)
