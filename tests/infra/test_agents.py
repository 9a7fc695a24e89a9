"""Agents' and workers' rights, and an agent's function. Emulators ignore their conditions."""

import json
import re
from fnmatch import fnmatchcase

import pytest
from aws_cdk import Stack
from cfnlint.api import lint

from factbus.domain import limits
from factbus.errors import FactbusError
from factbus.infra.agent_code import code_layer
from factbus.infra.target import Target
from tests.infra.synthesis import ACCOUNT, REGION, Templates, allows, base_config, listed, new_app, new_stack
from tests.infra.synthesis import queue_arn as queue
from tests.infra.test_checks import LONGEST_STAGE, nag_findings

LAMBDA = {
    "type": "agent",
    "registry": "crew",
    "runs_on": "lambda",
    "handler": "scribe:handle",
    "code": "../code",
}
VIA_WORKER = {"type": "webhook", "url": "http://127.0.0.1", "via": "worker"}
CONSUMERS = {
    "scout": {"type": "agent", "registry": "crew", "timeout_seconds": "100m"},
    "scout-2": {"type": "agent", "registry": "crew"},
    "scribe": {**LAMBDA, "max_in_flight": 40, "timeout_seconds": 60, "function": {"memory_mb": 256}},
    "private": {**VIA_WORKER, "auth": {"header": "X-Token", "secret": "private-token"}},
    "public": {"type": "webhook", "url": "https://consumers.example", "signing_secret": "public-key"},
}


def synthesized(home, consumers, **options):
    (home / "code").mkdir()
    for name in ("scribe.py", ".env"):
        (home / "code" / name).write_text("")
    base_config(home / "config", consumers=consumers, routes=[])
    app = new_app(home / "out")
    new_stack(app, home / "config", **options)
    return Templates(app)


@pytest.fixture(scope="module")
def crew(tmp_path_factory):
    return synthesized(tmp_path_factory.mktemp("crew"), CONSUMERS)


def rights_of(crew, who):
    """With the tables and the bucket under plain names, whichever stack refers to them."""
    if who == "scribe":
        [id] = (id for id in crew.of("AWS::IAM::Policy") if "scribe" in id)
    else:
        wanted = "Run factbus work" if who == "private" else f"Run the agent {who} "
        [id] = (
            id for id, each in crew.of("AWS::IAM::ManagedPolicy").items() if wanted in each["Description"]
        )
    return json.loads(
        re.sub(r"<[^>]*Storage(Facts|State|Bucket)[^>]*>", r"\1", json.dumps(crew.statements(id)))
    )


def row_allowed(statements, action, table, key):
    return any(
        fnmatchcase(key, pattern)
        for each in statements
        if allows([each], f"dynamodb:{action}", table)
        for pattern in each["Condition"]["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]
    )


@pytest.mark.parametrize("who", ["scout", "scribe", "private"])
def test_each_has_its_own_queue_receipts_and_payloads_and_no_ones_else(crew, who):
    rights = rights_of(crew, who)
    for name in CONSUMERS:
        reached = [
            allows(rights, "sqs:ReceiveMessage", queue(f"to_{name}.fifo")),
            allows(rights, "s3:GetObject", f"Bucket/outbox/{name}/x"),
            row_allowed(rights, "PartiQLUpdate", "Facts", f"D#{name}#x"),
            row_allowed(rights, "UpdateItem", "State", f"C#{name}"),
        ]
        assert reached == [name == who] * 4, name


@pytest.mark.parametrize("who", ["scout", "scribe", "private"])
def test_none_can_read_a_fact_or_an_unscrubbed_payload_or_speak_for_the_stack(crew, who):
    rights = rights_of(crew, who)
    assert [each["Action"] for each in rights if "Facts" in str(each["Resource"])] == [
        "dynamodb:PartiQLUpdate"
    ]
    assert not row_allowed(rights, "PartiQLUpdate", "Facts", "F#x")
    assert not any(row_allowed(rights, action, "State", "config") for action in ("PutItem", "UpdateItem"))
    for key in (f"payloads/{who}/x", "kept/45/x", "outbox/_relay/x"):
        assert not allows(rights, "s3:GetObject", f"Bucket/{key}")
    assert [each["Resource"] for each in rights if "sqs:SendMessage" in listed(each["Action"])] == [
        queue("chores")
    ]
    assert not allows(rights, "sqs:ReceiveMessage", queue("dlq_crew"))
    assert not any("*" in listed(each["Resource"]) for each in rights)


@pytest.mark.parametrize("who", ["scout", "scribe"])
def test_an_agent_publishes_as_itself_alone_and_reads_no_config(crew, who):
    rights = rights_of(crew, who)
    assert [each["Condition"] for each in rights if "events:PutEvents" in listed(each["Action"])] == [
        {"ForAllValues:StringEquals": {"events:source": [who]}}
    ]
    assert [name for name in CONSUMERS if allows(rights, "s3:PutObject", f"Bucket/payloads/{name}/x")] == [
        who
    ]
    assert not allows(rights, "s3:GetObject", "Bucket/config/x")


def test_a_machine_reads_the_live_config_and_only_its_consumers_secrets(crew):
    rights, secrets = rights_of(crew, "private"), f"arn:aws:ssm:{REGION}:{ACCOUNT}:parameter/factbus/dev/"
    assert allows(rights, "s3:GetObject", "Bucket/config/x") and row_allowed(
        rights, "GetItem", "State", "config"
    )
    names = ("signing-key", "private-token", "public-key")
    assert [allows(rights, "ssm:GetParameter", secrets + name) for name in names] == [True, True, False]


def test_the_policies_are_outputs(crew):
    outputs = crew.by_file["factbus-dev.template.json"]["Outputs"]
    assert "WorkerPolicyArn" in outputs
    assert sum(each.get("Description", "").startswith("Run the agent") for each in outputs.values()) == 2


def test_a_lambda_agent_scales_with_its_queue_up_to_max_in_flight(crew):
    function = crew.functions["factbus-dev_agent_scribe"]
    mappings = crew.of("AWS::Lambda::EventSourceMapping").values()
    [mapping] = (each for each in mappings if each["EventSourceArn"].endswith(".fifo"))
    threads = json.loads(function["Environment"]["Variables"]["FACTBUS_AGENT"])["threads"]
    assert mapping["EventSourceArn"] == queue("to_scribe.fifo")
    assert mapping["ScalingConfig"]["MaximumConcurrency"] * threads == 40
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert (function["Timeout"], function["MemorySize"]) == (90, 256)


def test_its_layer_holds_its_code_and_no_hidden_file(crew):
    assert [path.name for path in crew.folder.glob("asset.*/python/*")] == ["scribe.py"]


@pytest.mark.slow
def test_its_layer_holds_the_libraries_of_its_requirements(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "scribe.py").write_text("import idna")
    (tmp_path / "code" / "requirements.txt").write_text("idna")
    code_layer(Stack(new_app(tmp_path / "out")), "scribe", "scribe:handle", tmp_path / "code", Target.AWS)
    assert {"idna", "scribe.py"} <= {path.name for path in tmp_path.glob("out/asset.*/python/*")}


def test_cfn_lint_and_cdk_nag_find_nothing(crew):
    assert [str(found) for path in crew.paths for found in lint(path.read_text(), regions=[REGION])] == []
    assert nag_findings(crew) == []


def test_a_handler_that_is_not_in_its_folder_stops_the_deploy(tmp_path):
    with pytest.raises(FactbusError, match=r"has no absent\.py"):
        synthesized(tmp_path, {"scribe": {**LAMBDA, "handler": "absent:handle"}})


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", [LAMBDA, CONSUMERS["scout"], VIA_WORKER], ids=["lambda", "agent", "via worker"]
)
def test_the_most_consumers_fit_the_quotas(tmp_path, kind):
    names = [f"c{number:03}".ljust(48, "x") for number in range(limits.CONSUMERS)]
    own = "signing_secret" if kind is VIA_WORKER else "registry"
    templates = synthesized(tmp_path, {name: {**kind, own: name} for name in names}, stage=LONGEST_STAGE)
    for path in templates.paths:
        template = templates.by_file[path.name]
        assert len(template["Resources"]) <= 500 and path.stat().st_size <= 1_000_000
        assert max(len(template.get(part, {})) for part in ("Parameters", "Outputs")) <= 200
    for policy in templates.of("AWS::IAM::ManagedPolicy").values():
        # A reference grows into the ARN of a table or of the bucket.
        assert (
            len(re.sub("<[^>]*>", "x" * 130, json.dumps(policy["PolicyDocument"], separators=",:"))) <= 6144
        )


def test_the_logical_ids_of_a_pulled_queue_and_a_registrys_dlq_never_change(crew):
    assert {"FactbusQueuestoscoutfifo6292DBF8", "FactbusQueuesdlqcrew2A30243D"} <= crew.resources.keys()
