"""The `alerts:` blocks, and what `check` and `doctor` say of them."""

import pytest

from factbus.aws.clients import Clients
from factbus.config import check_folder
from factbus.errors import FactbusError
from factbus.operations.doctor import Exam
from factbus.operations.doctor.checks import alarms
from tests.health.conftest import sections
from tests.support.deployed import write_config


def report(tmp_path, config):
    return check_folder(write_config(tmp_path, "http://127.0.0.1:1", **config), {})


@pytest.mark.parametrize(
    ("alerts", "said"),
    [
        ({"failure_rate": 10}, "such as 0.1 or 10%"),
        ({"sla_compliance": "150%"}, "from 0 to 1"),
        ({"window": "2h"}, "from 5m to 1h"),
        ({"email": "a@example.com, b@example.com"}, "give several as a list"),
    ],
)
def test_a_setting_that_makes_no_sense_is_refused_with_the_fix(tmp_path, alerts, said):
    [error] = report(tmp_path, sections({"alerts": alerts})).errors
    assert (error.file.name, said in str(error)) == ("settings.yaml", True)


@pytest.mark.parametrize(("email", "read"), [("a@example.com", ("a@example.com",)), ("${UNSET:-}", ())])
def test_email_takes_one_address_or_none(tmp_path, email, read):
    assert report(tmp_path, sections({"alerts": {"email": email}})).config.settings.alerts.email == read


def test_an_expectation_that_can_come_to_nothing_is_a_warning(tmp_path):
    def warnings(config):
        return " ".join(map(str, report(tmp_path, config).warnings))

    assert warnings(sections(expect_every="1h")) == ""
    assert "give it a unit" in warnings(sections(expect_every=24))
    assert "no SLA to measure" in warnings(sections(alerts={"sla_compliance": 0.9}))
    unheard = sections(expect_every="1h")
    unheard["routes"][1]["match"]["events"] = ["system.dead_letter"]
    assert "add a route for system.went_quiet" in warnings(unheard)


def test_a_threshold_reloads_hot_and_an_address_needs_a_deploy(bus):
    bus.apply(**sections({"alerts": {"failure_rate": 0.5}}))
    assert bus.stack.live_config.get(fresh=True).config.settings.alerts.failure_rate == 0.5
    with pytest.raises(FactbusError, match=r"alerts\.email"):
        bus.apply(**sections({"alerts": {"email": "ops@example.com"}}))


def test_doctor_warns_until_someone_hears_the_alarms_and_names_one_that_sounds(bus):
    real = Clients()
    sns, cloudwatch = real["sns"], real["cloudwatch"]
    bus.clients |= {"sns": sns, "cloudwatch": cloudwatch}

    def found():
        return list(alarms.check(Exam(bus.stack, bus.stack.live_config.get(), None, 1)))

    assert [each.level for each in found()] == ["error"]
    topic = sns.create_topic(Name="factbus-dev_alarms")["TopicArn"]
    assert [(each.level, "alerts.email" in each.message) for each in found()] == [("warning", True)]
    sns.subscribe(TopicArn=topic, Protocol="email", Endpoint="ops@example.com")
    assert [each.level for each in found()] == ["ok"]
    name = "factbus-dev_dlq-depth"
    cloudwatch.put_metric_alarm(
        AlarmName=name, EvaluationPeriods=1, ComparisonOperator="GreaterThanThreshold"
    )
    cloudwatch.set_alarm_state(AlarmName=name, StateValue="ALARM", StateReason="test")
    assert name in found()[-1].message
