"""`factbus work` and a Lambda agent on a deployed stack. Each runs with its own policy and no other right."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path

import botocore.session
import pytest
from botocore.exceptions import ClientError
from msgspec.structs import replace

from factbus import Publisher
from factbus.aws.presence import Presence
from factbus.aws.stack import Stack
from factbus.delivery.ringing import Ring, ring
from factbus.domain.dead_letter import LetterFilter
from factbus.domain.delivery import DeliveryKey
from factbus.domain.fact import fact_key
from factbus.local import LocalStack
from tests.support.deployed import event
from tests.support.receiver import Answer
from tests.support.waiting import wait_until

CODE = str(Path(__file__).parent / "agents")
ROUTES = """
- {name: work, match: {events: test.ping}, to: scout, scrub: secret, retry: {attempts: 2, backoff_seconds: 1}}
- {name: lambda, match: {events: test.retried}, to: scribe, retry: {attempts: 2, backoff_seconds: 1}}
- {name: hook, match: {events: test.single}, to: private}
- {name: other, match: {events: test.slow}, to: rival}
"""


@pytest.fixture(scope="module")
def crew(deploy_stack, receiver):
    member = {"type": "agent", "registry": "crew", "code": CODE}
    function = {"runs_on": "lambda", "function": {"environment": {"RECEIVER": receiver.url}}}
    consumers = {
        "scout": {**member, "handler": "crew:scout"},
        "scribe": {**member, **function, "handler": "crew:scribe", "format": "cloudevents"},
        "rival": {"type": "agent", "registry": "others"},
        "private": {"type": "webhook", "url": f"{receiver.url}/private", "via": "worker"},
    }
    return deploy_stack(consumers=consumers, routes=ROUTES)


@pytest.fixture(scope="module")
def store(crew):
    return Stack(crew.clients, crew.manifest)


@pytest.fixture(scope="module")
def keys(crew):
    """By consumer: the keys of an IAM user who has the policy that the stack outputs for it."""
    if not isinstance(crew.deployment, LocalStack):
        pytest.skip("makes IAM users, so it needs the embedded emulator")
    [described] = crew.clients["cloudformation"].describe_stacks(StackName=crew.names.bus)["Stacks"]
    iam, made = crew.clients["iam"], {}
    for name, output in (("scout", "PolicyArnscout"), ("private", "WorkerPolicyArn")):
        [arn] = (each["OutputValue"] for each in described["Outputs"] if output in each["OutputKey"])
        iam.create_user(UserName=name)
        iam.attach_user_policy(UserName=name, PolicyArn=arn)
        key = iam.create_access_key(UserName=name)["AccessKey"]
        made[name] = {
            "AWS_ACCESS_KEY_ID": key["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"],
        }
    return made


@pytest.fixture
def worker(crew, keys, receiver, tmp_path):
    @contextmanager
    def run(name="scout"):
        log = tmp_path / f"{uuid.uuid4()}.log"
        command = [sys.executable, "-m", "factbus", "work", name, "--lease", "3"]
        env = crew.env | keys[name] | {"RECEIVER": receiver.url}
        with log.open("w") as output, subprocess.Popen(command, env=env, stderr=output) as process:
            process.log = log.read_text
            try:
                wait_until(lambda: "serving" in process.log() or process.poll() is not None)
                assert process.poll() is None
                yield process
            finally:
                process.kill()
                print(process.log())

    return run


def receipt(store, detail, name="scout"):
    return store.deliveries.get(DeliveryKey(fact_key(detail["source"], detail["id"]), name))


def ended(store, detail, name="scout"):
    return wait_until(lambda: (found := receipt(store, detail, name)) and not found.is_open and found)


def trace(delivery):
    return [step.what for step in delivery.steps]


def ring_twice_more(store, stale):
    """As a retry of the sender would, but past the five minutes in which SQS drops a repeat."""
    fact = store.facts.get(stale.key.fact)
    copies = [replace(stale, revision=revision) for revision in ("again", "and again")]
    ring(store, store.live_config.get().layout, [Ring(each, fact.event) for each in copies])


def test_repeats_never_double_a_receipt_even_over_a_sigkill_and_restart(crew, store, worker, receiver):
    done, cut_short, gate = event(), event(), threading.Event()
    receiver.answer("/scout", lambda call: Answer(gate=gate if call.json["id"] == cut_short["id"] else None))
    crew.put(done, done)
    waiting = wait_until(lambda: receipt(store, done))
    with worker() as first:
        finished = ended(store, done)
        crew.put(cut_short)
        receiver.wait_for("/scout", id=cut_short["id"])
        first.kill()
        first.wait()
    gate.set()
    ring_twice_more(store, waiting)
    with worker():
        resumed = ended(store, cut_short)
        wait_until(lambda: trace(receipt(store, done)).count("skipped") >= 2)

    assert len(receiver.calls("/scout", id=done["id"])) == 1
    assert trace(receipt(store, done)).count("completed") == 1
    assert receipt(store, done).completed_at == finished.completed_at
    assert trace(resumed)[:2] == ["lease ran out", "completed"]
    assert (resumed.attempts, json.loads(resumed.result)) == (1, {"length": 0})
    assert "scout" in Presence(store.state_table).last_seen(["scout"])


def test_long_work_keeps_its_lease_from_a_second_worker_and_ends_after_sigterm(crew, store, worker, receiver):
    detail, gate = event(), threading.Event()
    receiver.answer("/scout", Answer(gate=gate))
    with worker() as first:
        crew.put(detail)
        receiver.wait_for("/scout", id=detail["id"])
        with worker():
            first.send_signal(signal.SIGTERM)
            lease_end = receipt(store, detail).not_before
            wait_until(lambda: receipt(store, detail).not_before > lease_end + 3, "two leases to pass")
            gate.set()
            assert first.wait(60) == 0
    assert (receipt(store, detail).state, receipt(store, detail).leases) == ("completed", 1)
    assert len(receiver.calls("/scout", id=detail["id"])) == 1


def test_a_poison_message_blocks_its_conversation_only_until_it_is_dead_lettered(
    crew, store, worker, receiver
):
    poison, follower = (event(conversation_id="poisoned") for _ in range(2))
    receiver.answer("/scout", lambda call: 500 if call.json["id"] == poison["id"] else 200)
    for queued, detail in enumerate((poison, follower), start=crew.depth(scout_queue(crew)) + 1):
        crew.put(detail)
        wait_until(lambda: crew.depth(scout_queue(crew)) >= queued)  # noqa: B023 - called at once
    with worker():
        assert ended(store, follower).state == "completed"
    seen = [call.json["id"] for call in receiver.calls("/scout")]
    assert seen[-3:] == [poison["id"], poison["id"], follower["id"]]
    assert ended(store, poison).reason.startswith("the handler raised HTTPError at crew.py:")
    wait_until(lambda: crew.depth(crew.names.dlq("crew")), "the registry's DLQ to get it")


def scout_queue(crew):
    return crew.names.resource("to_scout.fifo")


def test_a_10_mib_payload_arrives_intact_and_scrubbed_at_an_agent(crew, store, worker, receiver):
    text = os.urandom(5 * 2**20).hex()
    sent = Publisher("tests", crew.names.stage, clients=crew.clients).emit(
        "test.ping", {"text": text, "secret": "s"}
    )
    with worker():
        delivery = ended(store, sent.event.detail())
    [call] = receiver.calls("/scout", id=sent.event.id)
    assert (call.json["sha256"], call.json["keys"]) == (hashlib.sha256(text.encode()).hexdigest(), ["text"])
    assert json.loads(delivery.result) == {"length": 10 * 2**20}


def test_a_message_goes_to_a_lambda_agent_whose_reply_keeps_the_correlation(
    crew, store, keys, worker, receiver
):
    send = ("send", "scribe", "--from", "scout", "--id", "m1", "--payload", '{"text": "hello"}')
    sent = crew.cli_json(*send, env=keys["scout"])
    crew.cli(*send, "--correlation-id", sent["correlation_id"])  # either may be the first to be recorded
    with worker():
        reply = ended(store, {"source": "scribe", "id": "re-m1"})
    crew.wait_until_ingested()
    [call] = receiver.calls("/scribe", id="m1")
    assert (call.json["in_lambda"], call.json["type"]) == (True, "agent.message")
    assert (reply.state, reply.correlation_id) == ("completed", sent["correlation_id"])
    assert store.facts.get(reply.key.fact).event.causation_id == "m1"
    assert ended(store, sent, "scribe").state == "completed"


def test_a_lambda_agent_is_retried(crew, store, receiver):
    detail = event("test.retried")
    receiver.answer("/scribe", 500, 200)
    crew.put(detail)
    assert trace(ended(store, detail, "scribe"))[:2] == ["failed", "completed"]


def test_a_message_across_registries_is_refused_or_dead_lettered(crew, store, keys):
    refused = crew.cli("send", "rival", "--from", "scout", check=False)
    assert (refused.returncode, refused.stderr[:26]) == (1, "factbus: NotRegistryMember")
    crew.cli("send", "rival", "--from", "scout", env=keys["scout"])
    [letter] = wait_until(lambda: list(store.dead_letters.find(LetterFilter(kind="rejected"), store.now())))
    assert letter.reason.startswith("NotRegistryMember")


def test_a_webhook_via_worker_is_called_from_the_machine(crew, store, worker, receiver):
    detail = event("test.single")
    crew.put(detail)
    with worker("private"):
        delivery = ended(store, detail, "private")
    [call] = receiver.calls("/private", id=detail["id"])
    assert (delivery.state, call.headers["webhook-id"]) == ("completed", str(delivery.key))


def test_the_systemd_unit_pins_the_config_and_the_stage(crew):
    unit = crew.cli("work", "--systemd").stdout
    assert f'"work" "--config" "{crew.config_folder}" "--stage" "{crew.names.stage}"' in unit
    assert "TimeoutStopSec=360\n" in unit


def test_an_agent_can_reach_no_fact_and_nothing_of_anothers(crew, store, keys):
    session = botocore.session.get_session()
    session.set_credentials(*keys["scout"].values())
    where = {"endpoint_url": crew.env["AWS_ENDPOINT_URL"], "region_name": crew.env["AWS_DEFAULT_REGION"]}
    dynamodb, s3, sqs, ssm = (
        session.create_client(name, **where) for name in ("dynamodb", "s3", "sqs", "ssm")
    )
    table, bucket = {"TableName": crew.manifest.facts_table}, {"Bucket": crew.manifest.bucket}
    others = ("payloads/tests/test.ping/", "kept/45/", "outbox/rival/", "outbox/_relay/", "config/")
    own, *objects = (store.blobs.put(prefix, b"{}") for prefix in ("outbox/scout/", *others))
    queues = [
        store.queues.url(crew.names.resource(each)) for each in ("to_rival.fifo", "intake_normal", "dlq_crew")
    ]
    forbidden = [
        (dynamodb.get_item, {**table, "Key": {"pk": {"S": "x"}, "sk": {"S": "x"}}}),
        (dynamodb.scan, table),
        (s3.list_objects_v2, bucket),
        *((s3.get_object, {**bucket, "Key": key}) for key in objects),
        (s3.put_object, {**bucket, "Key": "payloads/rival/test.ping/x", "Body": b"{}"}),
        *((sqs.receive_message, {"QueueUrl": url}) for url in queues),
        (sqs.send_message, {"QueueUrl": store.queues.url(crew.names.intake("private")), "MessageBody": "{}"}),
        (ssm.get_parameter, {"Name": f"{crew.names.secrets_prefix}signing-key"}),
    ]
    assert s3.get_object(**bucket, Key=own)["Body"].read() == b"{}"
    for call, request in forbidden:
        with pytest.raises(ClientError, match="AccessDenied"):
            call(**request)
