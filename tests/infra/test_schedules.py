import json

import pytest
from cfnlint.api import lint

from factbus.config.checks.schedules import MOST_PAYLOAD_BYTES, MOST_SCHEDULES
from tests.infra.synthesis import ACCOUNT, REGION, allows, base_config, queue_arn, synthesize
from tests.infra.test_checks import nag_findings

TAXONOMY = {"schedule": {"types": {"cron_trigger": {"schemas": {1: {"type": "object"}}}}}}
SCHEDULES = {
    "standup": {"cron": "0 9 * * 1-5", "timezone": "America/New_York"},
    "backup": {"cron": "30 2 1 * sun", "timezone": "Europe/Berlin"},
    "poll": {"rate": "2h"},
    "po-ll": {"rate": "1d"},
}


def with_schedules(folder, schedules):
    config = base_config(folder / "config", taxonomy=TAXONOMY, routes=[], settings={"schedules": schedules})
    return synthesize(folder / "out", config)


@pytest.fixture(scope="module")
def scheduled(tmp_path_factory):
    return with_schedules(tmp_path_factory.mktemp("schedules"), SCHEDULES)


def test_without_schedules_nothing_is_made_for_them(templates):
    assert not [name for name in (*templates.functions, *templates.queues) if name.endswith("_schedule")]


def test_each_schedule_becomes_aws_schedules_in_its_time_zone(scheduled):
    found = {
        name.removeprefix("factbus-dev: "): (each["ScheduleExpression"], each["ScheduleExpressionTimezone"])
        for name, each in scheduled.named("AWS::Scheduler::Schedule", "Description").items()
    }
    assert found == {
        "standup": ("cron(0 9 ? * MON,TUE,WED,THU,FRI *)", "America/New_York"),
        "backup": ("cron(30 2 1 * ? *)", "Europe/Berlin"),
        "backup.weekdays": ("cron(30 2 ? * SUN *)", "Europe/Berlin"),
        "backup.clock-change": ("cron(0 1 25-31 3 ? *)", "UTC"),
        "poll": ("rate(120 minutes)", "UTC"),
        "po-ll": ("rate(1440 minutes)", "UTC"),
    }


def test_a_firing_carries_its_scheduled_time_and_cannot_vanish(scheduled):
    for each in scheduled.of("AWS::Scheduler::Schedule").values():
        message = json.loads(each["Target"]["Input"])
        assert (message["v"], message["at"]) == (1, "<aws.scheduler.scheduled-time>")
        assert "transportdlq" in each["Target"]["DeadLetterConfig"]["Arn"]
    assert "transportdlq" in scheduled.queues["factbus-dev_schedule"]["RedrivePolicy"]["deadLetterTargetArn"]


def test_only_this_accounts_scheduler_fires_and_only_as_the_schedule_source(scheduled):
    role = scheduled.resources[scheduled.find("FactbusSchedulesRole")]["Properties"]
    [trust] = role["AssumeRolePolicyDocument"]["Statement"]
    assert trust["Condition"] == {"StringEquals": {"aws:SourceAccount": ACCOUNT}}
    sends = role["Policies"][0]["PolicyDocument"]["Statement"]
    assert allows(sends, "sqs:SendMessage", queue_arn("schedule"))
    assert not allows(sends, "sqs:SendMessage", queue_arn("intake_private"))
    [put] = (each for each in scheduled.rights("schedule") if each["Action"] == "events:PutEvents")
    assert put["Condition"] == {"ForAllValues:StringEquals": {"events:source": ["factbus.schedule"]}}


def test_cfn_lint_and_cdk_nag_find_nothing(scheduled):
    assert [
        str(found) for path in scheduled.paths for found in lint(path.read_text(), regions=[REGION])
    ] == []
    assert nag_findings(scheduled) == []


@pytest.mark.slow
def test_the_most_and_largest_schedules_fit_a_template(tmp_path):
    largest = {**SCHEDULES["backup"], "payload": {"a": '"' * (MOST_PAYLOAD_BYTES // 2 - 4)}}
    most = with_schedules(tmp_path, {f"s{n:02}".ljust(48, "x"): largest for n in range(MOST_SCHEDULES)})
    assert len(most.of("AWS::Scheduler::Schedule")) == 3 * MOST_SCHEDULES
    assert max(path.stat().st_size for path in most.paths) <= 1_000_000


def test_the_logical_id_of_their_queue_never_changes(scheduled):
    assert scheduled.queues["factbus-dev_schedule"]["id"] == "FactbusQueuesscheduleED6A35DF"
