"""What a deploy, a restart and a destroy do to a running stack."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import yaml
from botocore.exceptions import ClientError

from factbus import Publisher
from factbus.aws.manifest import StackNotFoundError, find_manifest
from factbus.aws.stack import Stack
from factbus.domain import limits
from tests.support.deployed import event
from tests.support.waiting import wait_until


def test_a_deploy_alone_makes_a_stack_that_delivers(stack, receiver):
    sent = event("test.ping", {"n": 1})
    stack.put(sent)
    for path in ("/alpha", "/beta"):
        (call,) = receiver.wait_for(path, id=sent["id"])
        assert call.json["payload"] == {"n": 1}


def test_rows_expire_and_functions_may_chain_as_on_aws(stack):
    for table in (stack.manifest.facts_table, stack.manifest.state_table):
        expiry = stack.clients["dynamodb"].describe_time_to_live(TableName=table)["TimeToLiveDescription"]
        assert expiry == {"TimeToLiveStatus": "ENABLED", "AttributeName": "ttl"}
    found = stack.clients["lambda"].get_function_recursion_config(FunctionName=stack.names.resource("ingest"))
    assert found["RecursiveLoop"] == "Allow"


def test_the_sweep_has_every_right_that_it_uses(stack):
    stack.sweep()
    assert "AccessDenied" not in stack.logs("sweep")


def test_the_producer_policy_publishes_and_reads_nothing(stack, receiver):
    key_id, secret = _user_with(stack, "ProducerPolicyArn").values()

    def producer(service):
        return stack.deployment.session.create_client(
            service, aws_access_key_id=key_id, aws_secret_access_key=secret
        )

    sent = event("test.single")
    assert producer("events").describe_event_bus(Name=stack.names.bus)["Name"] == stack.names.bus
    producer("events").put_events(Entries=[stack.entry(sent)])
    receiver.wait_for("/alpha", id=sent["id"])
    with pytest.raises(ClientError, match="AccessDenied"):
        producer("dynamodb").scan(TableName=stack.manifest.facts_table)
    with pytest.raises(ClientError, match="AccessDenied"):
        producer("sqs").receive_message(QueueUrl=stack.queue_url(stack.names.dlq()))
    with pytest.raises(ClientError, match="AccessDenied"):
        producer("s3").put_object(Bucket=stack.manifest.bucket, Key="config/mine.json", Body=b"{}")


def test_the_operator_policy_is_enough_for_the_cli(stack):
    operator = _user_with(stack, "OperatorPolicyArn")
    assert "signing-key" in stack.cli("secret", "list", env=operator).stdout
    stack.cli("dlq", "list", env=operator)
    findings = stack.cli("doctor", env=operator, check=False).stdout
    assert "rules" in findings
    assert "AccessDenied" not in findings


def _user_with(stack, output):
    assert stack.emulator.running  # makes no IAM user in someone's account
    (described,) = stack.clients["cloudformation"].describe_stacks(StackName=stack.names.bus)["Stacks"]
    (policy,) = (each["OutputValue"] for each in described["Outputs"] if each["OutputKey"] == output)
    iam = stack.clients["iam"]
    iam.create_user(UserName=output)
    iam.attach_user_policy(UserName=output, PolicyArn=policy)
    key = iam.create_access_key(UserName=output)["AccessKey"]
    return {"AWS_ACCESS_KEY_ID": key["AccessKeyId"], "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"]}


@pytest.fixture(scope="module")
def own_stack(deploy_stack):
    return deploy_stack()


@pytest.mark.slow
def test_a_deploy_of_a_changed_config_under_traffic_loses_nothing(own_stack, receiver):
    stack, sent, deployed = own_stack, [], Event()
    consumers = yaml.safe_load((stack.config_folder / "workflow-registry.yaml").read_text())["consumers"]
    stack.write_config(
        consumers=consumers | {"late": {"type": "webhook", "url": "${RECEIVER_URL}/late"}},
        # Every rule goes, and alpha, which now has one priority, loses a queue.
        routes=[{"name": "renamed", "match": {"events": ["test.urgent"]}, "to": ["alpha", "late"]}],
    )

    # Its reader is stopped, so that the queue goes with messages in it.
    going = stack.names.resource("hi_alpha")
    _stop_reading(stack, going)
    sent.append(event("test.urgent"))
    stack.put(sent[-1])
    wait_until(lambda: stack.depth(going), "a message in the queue that goes")

    def send():
        while len(sent) < 3000 and not deployed.wait(0.1):
            sent.append(event("test.urgent"))
            stack.put(sent[-1])

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        try:
            stack.deploy()
        finally:
            deployed.set()
        sending.result()
    wait_until(lambda: Stack(stack.clients, stack.manifest).queues.depth(going) is None, "the queue to go")
    sent.append(event("test.urgent"))
    stack.put(sent[-1])

    def missing():
        return {each["id"] for each in sent} - {call.json["id"] for call in receiver.calls("/alpha")}

    wait_until(lambda: not missing(), "every event to reach alpha", timeout=400)
    receiver.wait_for("/late", id=sent[-1]["id"])


def _stop_reading(stack, queue):
    functions = stack.clients["lambda"]
    pages = functions.get_paginator("list_event_source_mappings").paginate()
    (uuid,) = pages.search(f"EventSourceMappings[?ends_with(EventSourceArn, ':{queue}')].UUID")
    functions.update_event_source_mapping(UUID=uuid, Enabled=False)
    wait_until(
        lambda: functions.get_event_source_mapping(UUID=uuid)["State"] == "Disabled", "its reader to stop"
    )


@pytest.mark.slow
def test_the_sweep_runs_every_minute_by_itself(own_stack):
    wait_until(lambda: "REPORT" in own_stack.logs("sweep"), "a scheduled sweep", timeout=150, every=1)
    assert "Traceback" not in own_stack.logs("sweep")


@pytest.mark.slow
def test_destroy_keeps_the_data_and_a_deploy_after_it_works(own_stack, receiver):
    stack, old = own_stack, own_stack.manifest
    kept = Publisher("tests", stack.names.stage, clients=stack.clients)
    kept.emit("test.urgent", large := {"filler": "x" * limits.INLINE_PAYLOAD_BYTES}, id="kept")
    receiver.wait_for("/alpha", id="kept")
    stored = Stack(stack.clients, old)
    stack.deployment.destroy()
    with pytest.raises(StackNotFoundError):
        find_manifest(stack.clients, stack.names.stage)
    for table in (old.facts_table, old.state_table):
        assert stack.clients["dynamodb"].describe_table(TableName=table)["Table"]["TableStatus"] == "ACTIVE"
    assert [stored.facts.whole_event(each).payload for each in stored.facts.with_id("kept")] == [large]
    assert "alpha" in stored.live_config.get(fresh=True).config.consumers

    stack.deploy()
    sent = event("test.urgent")
    stack.put(sent)
    receiver.wait_for("/alpha", id=sent["id"])
