"""No emulator fires an alarm, so these read the template."""

from pathlib import Path
from typing import get_args

import pytest
from cdk_nag import AwsSolutionsChecks
from cfnlint.api import lint

from factbus.aws.metrics import Metric
from factbus.domain.alarms import Alarm
from tests.infra.synthesis import ACCOUNT, REGION, allows, base_config, synthesize


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    home = tmp_path_factory.mktemp("alarms")
    config = base_config(
        home / "config",
        routes=[{"name": "all", "match": {"events": ["test.ping"]}, "to": ["scout"]}],
        consumers={"scout": {"type": "agent", "registry": "research"}},
        settings={"alerts": {"email": ["ops@example.com", "lead@example.com"], "longest_wait": "1h"}},
    )
    return synthesize(home / "out", config)


@pytest.fixture
def alarms(watched):
    named = watched.named("AWS::CloudWatch::Alarm", "AlarmName")
    return {name.removeprefix("factbus-dev_"): alarm for name, alarm in named.items()}


def measured(alarms, metric_name):
    """The dimension values on which some alarm watches this metric."""
    return {
        each["Dimensions"][0]["Value"] for each in alarms.values() if each.get("MetricName") == metric_name
    }


def test_every_alarm_tells_the_topic_of_its_start_and_its_end_and_has_a_runbook(alarms):
    runbooks = (Path(__file__).parents[2] / "docs" / "runbooks.md").read_text()
    assert {name.partition("_")[0] for name in alarms} == set(get_args(Alarm))
    for alarm in alarms.values():
        [action] = alarm["AlarmActions"]
        assert ("AlarmsTopic" in action, alarm["OKActions"]) == (True, [action])
        assert f"\n## {alarm['AlarmDescription'].rpartition('#')[2]}\n" in runbooks


def test_only_the_heartbeat_takes_no_data_for_trouble(alarms):
    breaching = [name for name, alarm in alarms.items() if alarm["TreatMissingData"] == "breaching"]
    assert (breaching, alarms["heartbeat-missing"]["Threshold"]) == (["heartbeat-missing"], 120)


def test_each_custom_metric_has_its_alarm(alarms):
    assert [measured(alarms, name) for name in get_args(Metric)] == [{"dev"}] * 3
    assert alarms["oldest-waiting-delivery"]["Threshold"] == 3600


def test_every_dlq_intake_and_function_is_watched(watched, alarms):
    assert measured(alarms, "ApproximateNumberOfMessagesVisible") == {
        "factbus-dev_dlq",
        "factbus-dev_dlq_research",
    }
    intakes = {name for name in watched.queues if "_intake_" in name or "_transport_" in name}
    assert measured(alarms, "ApproximateAgeOfOldestMessage") == intakes
    functions = {name for name in watched.functions if name and name != "factbus-dev_setup"}
    assert measured(alarms, "Errors") == functions >= {"factbus-dev_ingest", "factbus-dev_sweep"}
    assert "EventBusName = 'factbus-dev'" in alarms["failed-dlq-sends"]["Metrics"][0]["Expression"]


def test_cloudwatch_may_publish_to_the_topic_for_this_stages_alarms_alone(watched):
    [topic] = watched.of("AWS::SNS::Topic").values()
    assert "KmsMasterKeyId" not in topic  # CloudWatch cannot use alias/aws/sns
    [policy] = watched.of("AWS::SNS::TopicPolicy")
    [allowed] = [each for each in watched.statements(policy) if each["Effect"] == "Allow"]
    assert allowed["Principal"] == {"Service": "cloudwatch.amazonaws.com"}
    own = f"arn:aws:cloudwatch:{REGION}:{ACCOUNT}:alarm:factbus-dev_*"
    assert allowed["Condition"]["ArnLike"] == {"aws:SourceArn": own}


def test_each_address_is_subscribed_and_the_operator_may_see_who_is(watched):
    subscribed = watched.of("AWS::SNS::Subscription").values()
    assert {(each["Protocol"], each["Endpoint"]) for each in subscribed} == {
        ("email", "ops@example.com"),
        ("email", "lead@example.com"),
    }
    [topic] = watched.of("AWS::SNS::Topic")
    operator = watched.statements(watched.find("FactbusPoliciesOperator"))
    assert allows(operator, "sns:ListSubscriptionsByTopic", f"<{topic}>")


def test_the_alarms_pass_cfn_lint_and_cdk_nag(watched):
    [path] = [each for each in watched.paths if "AlarmSet" in each.name]
    assert [str(found) for found in lint(path.read_text(), regions=[REGION])] == []
    assert [each.rule_name for each in AwsSolutionsChecks().validate_scope(watched.app).violations] == []
