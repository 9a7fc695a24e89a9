"""The template keeps to what AWS really does, much of which no emulator would notice."""

import json
import zipfile

import pytest

from factbus.aws import schema
from factbus.domain.rules import CATCH_ALL, compile_rules
from factbus.errors import FactbusError
from factbus.infra.target import Target
from tests.infra.synthesis import queue_arn, synthesize

FORTNIGHT = 14 * 86400


def mappings(templates):
    return {each["EventSourceArn"]: each for each in templates.of("AWS::Lambda::EventSourceMapping").values()}


def test_each_rule_aims_at_its_prioritys_intake_and_has_a_dlq(templates, config):
    wanted = {rule.name: rule.priority for rule in compile_rules(config)} | {CATCH_ALL: "catch-all"}
    assert {"high", "normal"} < set(wanted.values())
    rules, queues = templates.named("AWS::Events::Rule", "Name"), templates.queues
    assert rules.keys() == {*wanted, "factbus-dev_sweep"}
    for name, intake in wanted.items():
        (target,) = rules[name]["Targets"]
        assert target["Arn"] == f"<{queues[f'factbus-dev_intake_{intake}']['id']}.Arn>"
        assert target["DeadLetterConfig"]["Arn"] == f"<{queues['factbus-dev_transport_dlq']['id']}.Arn>"
        assert (
            templates.find("FactbusQueuePoliciesFedByBus")
            in (templates.resources[rules[name]["id"]]["DependsOn"])
        )


def test_a_pattern_reaches_eventbridge_whole_though_cloudformation_refuses_null(templates, config):
    rules = templates.named("AWS::Events::Rule", "Name")
    for rule in compile_rules(config):
        assert json.loads(rules[rule.name]["EventPattern"]) == rule.pattern
    assert '{"Ref": [null, "caf\\u00e9"]}' in rules["odd"]["EventPattern"]


def test_the_manifest_appears_only_once_the_bus_keeps_events_and_the_config_is_live(templates):
    rules = {id for id, rule in templates.of("AWS::Events::Rule").items() if "EventPattern" in rule}
    needed = {*rules, templates.find("FactbusQueuePoliciesFedByBus"), *templates.of("Custom::FactbusConfig")}
    assert len(rules) > 1
    assert needed <= set(templates.resources[templates.find("FactbusStorageManifest")]["DependsOn"])


def test_only_the_catch_all_is_delayed(templates):
    delays = {name: each["DelaySeconds"] for name, each in templates.queues.items() if "DelaySeconds" in each}
    assert delays == {"factbus-dev_intake_catch-all": 2}


def test_every_queue_keeps_messages_a_fortnight_and_redrives_late_to_its_own_kind(templates):
    by_arn = {f"<{each['id']}.Arn>": each for each in templates.queues.values()}
    for name, queue in templates.queues.items():
        assert queue["MessageRetentionPeriod"] == FORTNIGHT
        assert queue["MaximumMessageSize"] == 1024 * 1024
        assert queue["SqsManagedSseEnabled"]
        assert "KmsMasterKeyId" not in queue
        if "dlq" not in name:
            assert queue["RedrivePolicy"]["maxReceiveCount"] == 1000
            dlq = by_arn[queue["RedrivePolicy"]["deadLetterTargetArn"]]
            assert dlq.get("FifoQueue") == queue.get("FifoQueue")
            assert ("transport" in dlq["QueueName"]) == ("intake" in name)


def test_a_mapping_reports_failures_never_waits_and_hides_a_batch_for_six_timeouts(templates):
    found = mappings(templates)
    nested = templates.of("AWS::CloudFormation::Stack").values()
    passed_down = {name: value for each in nested for name, value in each["Parameters"].items()}
    fed = {
        name: queue for name, queue in templates.queues.items() if queue_arn(name.split("_", 1)[1]) in found
    }
    assert len(fed) == len(found) == 16
    for name, queue in fed.items():
        mapping = found[queue_arn(name.split("_", 1)[1])]
        target = mapping["FunctionName"]
        target = passed_down.get(target.strip("<>"), target)
        (function,) = (each for each in templates.functions.values() if each["id"] in target)
        assert queue["VisibilityTimeout"] >= 6 * function["Timeout"]
        assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert mapping["BatchSize"] == 10
        assert "MaximumBatchingWindowInSeconds" not in mapping
        assert 2 <= mapping["ScalingConfig"]["MaximumConcurrency"] <= 1000


def test_a_pulled_queue_is_fifo_and_no_relay_reads_it(templates):
    assert templates.queues["factbus-dev_to_beta.fifo"]["FifoQueue"]
    assert queue_arn("to_beta.fifo") not in mappings(templates)


def test_a_backlog_of_normal_events_leaves_room_in_a_new_accounts_ten_invocations(templates):
    caps = {arn: each["ScalingConfig"]["MaximumConcurrency"] for arn, each in mappings(templates).items()}
    assert sum(caps[queue_arn(f"intake_{which}")] for which in ("normal", "catch-all", "private")) <= 8


def test_functions_are_arm_python_313_with_bounded_logs_and_no_cut_off_or_reservation(templates):
    logs = templates.of("AWS::Logs::LogGroup")
    assert {f"factbus-dev_{name}" for name in ("ingest", "relay", "chores", "sweep", "setup")} <= (
        templates.functions.keys()
    )
    for function in templates.functions.values():
        assert (function["Runtime"], function["Architectures"]) == ("python3.13", ["arm64"])
        assert function["RecursiveLoop"] == "Allow"
        assert "ReservedConcurrentExecutions" not in function
        assert logs[function["LoggingConfig"]["LogGroup"].strip("<>")]["RetentionInDays"] == 30
        assert json.loads(function["Environment"]["Variables"]["FACTBUS_MANIFEST"])["stage"] == "dev"


def intake_batch(templates):
    return templates.functions["factbus-dev_ingest"]["Environment"]["Variables"]["FACTBUS_INTAKE_BATCH"]


def test_ingest_takes_a_hundred_events_from_a_backlog(templates):
    assert intake_batch(templates) == "100"


def test_ingest_reads_no_queue_itself_on_a_ministack_that_may_lose_messages_that_way(config, tmp_path):
    assert intake_batch(synthesize(tmp_path, config, target=Target.MINISTACK)) == "10"


@pytest.mark.parametrize("batch", [0, 9, 101])
def test_an_intake_batch_out_of_range_is_refused(config, tmp_path, batch):
    with pytest.raises(FactbusError, match=f"intake_batch is {batch}: give 10 to 100"):
        synthesize(tmp_path, config, intake_batch=batch)


def test_the_sweep_runs_each_minute_and_is_never_repeated(templates):
    rule = templates.named("AWS::Events::Rule", "Name")["factbus-dev_sweep"]
    assert rule["ScheduleExpression"] == "rate(1 minute)"
    assert "EventBusName" not in rule  # only the default bus takes a schedule
    assert templates.functions["factbus-dev_sweep"]["Timeout"] < 60
    assert (
        templates.resources[templates.find("FactbusFunctionssweepFunctionEventInvokeConfig")]["Properties"][
            "MaximumRetryAttempts"
        ]
        == 0
    )


def test_the_data_outlives_the_stack_under_names_that_a_new_deploy_cannot_collide_with(templates):
    tables, buckets = templates.of("AWS::DynamoDB::Table"), templates.of("AWS::S3::Bucket")
    assert (len(tables), len(buckets)) == (2, 1)
    for id, properties in (tables | buckets).items():
        resource = templates.resources[id]
        assert (resource["DeletionPolicy"], resource["UpdateReplacePolicy"]) == ("Retain", "Retain")
        assert not {"TableName", "BucketName"} & properties.keys()
    for table in tables.values():
        assert table["TimeToLiveSpecification"] == {"AttributeName": "ttl", "Enabled": True}
        assert table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
        assert "StreamSpecification" not in table
    rules = next(iter(buckets.values()))["LifecycleConfiguration"]["Rules"]
    assert {
        each["Prefix"]: each["ExpirationInDays"] for each in rules if "Prefix" in each
    } == schema.EXPIRY_DAYS


def test_the_config_goes_live_after_its_queues_and_is_no_part_of_the_code(templates, config):
    ((id, setup),) = templates.of("Custom::FactbusConfig").items()
    assert {queue["id"] for queue in templates.queues.values()} <= set(templates.resources[id]["DependsOn"])
    assert (templates.folder / f"asset.{setup['ConfigKey']}").read_text() == config.to_json()
    assert setup.keys() == {"ServiceToken", "ServiceTimeout", "ConfigBucket", "ConfigKey"}
    code = templates.folder / f"asset.{templates.functions['factbus-dev_ingest']['Code']['S3Key']}"
    with zipfile.ZipFile(code) as archive:
        assert not any(b"consumers.example" in archive.read(name) for name in archive.namelist())


def test_logical_ids_never_change_as_cloudformation_would_replace_the_resource(templates):
    assert {
        "FactbusBus53DA8A8F",
        "FactbusStorageFacts4AB5FCB5",
        "FactbusStorageStateB142CECE",
        "FactbusStorageBucket23899520",
        "FactbusStorageManifestD1DE10AD",
        "FactbusQueuesintakehigh114E3CF9",
        "FactbusQueuesintakenormal7F5DD4C0",
        "FactbusQueuesintakecatchallD7FF6234",
        "FactbusQueuesintakeprivateBB0592D4",
        "FactbusQueuestransportdlq9A152E6E",
        "FactbusQueuesdoorbelldlq55F162C5",
        "FactbusQueuesdoorbelldlqfifo2274FB70",
        "FactbusQueuesdlqAF01A13C",
        "FactbusQueueschores7F21152A",
        "FactbusQueuestospareFE52678D",
        "FactbusQueuestoalphaDAFB8096",
        "FactbusQueueshialpha33B07B03",
        "FactbusRulesRuleurgentB7004287",
        "FactbusRulesRulefactbuscatchall16B77AB8",
        "FactbusFunctionsrelayFunction9E0959EF",
        "FactbusIngestFromintakehighB651AFAE",
        "FactbusPoliciesProducerDE54C6C7",
        "FactbusPoliciesOperatorBD1C4EC6",
        "FactbusSetupLiveConfig6ACCB93F",
        "FactbusRelayMappingsNestedStackRelayMappingsNestedStackResource89D50021",
    } <= templates.by_file["factbus-dev.template.json"]["Resources"].keys()
    assert "Fromtoalpha26C33422" in templates.resources
