"""Who may do what. Emulators ignore most conditions, so those are held here."""

import pytest
from aws_cdk import Environment, Stack
from aws_cdk import aws_iam as iam

from factbus.errors import FactbusError
from factbus.infra import Factbus
from tests.infra.synthesis import ACCOUNT, REGION, Templates, allows, listed, new_app, queue_arn

FACTS, BUCKET = "<FactbusStorageFacts4AB5FCB5.Arn>", "<FactbusStorageBucket23899520.Arn>"
SECRET = f"arn:aws:ssm:{REGION}:{ACCOUNT}:parameter/factbus/dev/n8n-token"
OPERATOR = f"arn:aws:iam::{ACCOUNT}:role/on-call"


@pytest.mark.parametrize(
    ("action", "resource", "holders"),
    [
        ("dynamodb:GetItem", FACTS, {"ingest", "chores", "sweep"}),
        ("dynamodb:PartiQLUpdate", FACTS, {"ingest", "relay", "chores", "sweep"}),
        ("dynamodb:PartiQLInsert", FACTS, {"ingest"}),
        ("dynamodb:Scan", FACTS, set()),
        ("dynamodb:BatchExecuteStatement", "*", set()),
        ("s3:GetObject", f"{BUCKET}/payloads/x", {"ingest", "chores", "sweep"}),
        ("s3:GetObject", f"{BUCKET}/outbox/_relay/x", {"relay"}),
        ("s3:GetObject", f"{BUCKET}/outbox/beta/x", set()),
        ("s3:PutObject", f"{BUCKET}/config/x", {"setup"}),
        ("ssm:GetParameter", SECRET, {"relay", "sweep"}),
        ("ssm:GetParameter", SECRET.replace("/dev/", "/dev-2/"), set()),
        ("sqs:ReceiveMessage", queue_arn("dlq"), {"chores", "sweep"}),
        ("sqs:ReceiveMessage", queue_arn("to_alpha"), {"relay"}),
        ("sqs:ChangeMessageVisibility", queue_arn("to-spare"), {"relay"}),
        ("sqs:ReceiveMessage", queue_arn("to_beta.fifo"), set()),
        ("sqs:SendMessage", queue_arn("to_alpha"), {"ingest", "relay", "chores", "sweep"}),
        ("sqs:SendMessage", queue_arn("to_beta.fifo"), {"ingest", "chores", "sweep"}),
        ("sqs:SendMessage", queue_arn("intake_private"), {"ingest", "chores", "sweep"}),
        ("sqs:SendMessage", queue_arn("to_alpha", stage="dev-2"), set()),
    ],
)
def test_a_right_belongs_only_to_the_functions_that_need_it(templates, action, resource, holders):
    functions = ("ingest", "relay", "chores", "sweep", "setup")
    assert {name for name in functions if allows(templates.rights(name), action, resource)} == holders


def conditions_on(statements, action):
    return [each.get("Condition") for each in statements if action in listed(each["Action"])]


def test_the_stacks_own_source_is_the_sweeps_and_never_a_producers(templates):
    producer = templates.statements(templates.find("FactbusPoliciesProducer"))
    assert conditions_on(producer, "events:PutEvents") == [
        {"ForAllValues:StringNotEquals": {"events:source": ["factbus"]}}
    ]
    assert conditions_on(templates.rights("sweep"), "events:PutEvents") == [
        {"ForAllValues:StringEquals": {"events:source": ["factbus"]}}
    ]


def test_only_this_buss_rules_may_send_and_not_to_the_private_intake(templates):
    (id,) = (
        id
        for id in templates.of("AWS::SQS::QueuePolicy")
        if any(each["Effect"] == "Allow" for each in templates.statements(id))
    )
    queues = ("intake_high", "intake_normal", "intake_catch-all", "transport_dlq")
    assert templates.resources[id]["Properties"]["Queues"] == [
        f"<{templates.queues[f'factbus-dev_{name}']['id']}>" for name in queues
    ]
    assert conditions_on(templates.statements(id), "sqs:SendMessage") == [
        {"ArnLike": {"aws:SourceArn": f"arn:aws:events:{REGION}:{ACCOUNT}:rule/factbus-dev/*"}}
    ]


def test_each_queue_has_one_policy_as_a_second_would_replace_the_first(templates):
    covered = [queue for each in templates.of("AWS::SQS::QueuePolicy").values() for queue in each["Queues"]]
    assert sorted(covered) == sorted(f"<{queue['id']}>" for queue in templates.queues.values())


@pytest.fixture(scope="module")
def own_app(config, tmp_path_factory):
    """Two stages as constructs in someone's own stack."""
    app = new_app(tmp_path_factory.mktemp("own"))
    stack = Stack(app, "Mine", env=Environment(account=ACCOUNT, region=REGION))
    Factbus(stack, "Test", config=config, stage="prod-2")
    factbus = Factbus(stack, "Live", config=config, stage="prod", operators=[OPERATOR])
    role = iam.Role(stack, "Scanner", assumed_by=iam.AccountRootPrincipal())
    factbus.grant_publish(role, source="scan/ner*")
    with pytest.raises(FactbusError, match="a name of its own"):
        factbus.grant_publish(role, source="factbus")
    return Templates(app)


def test_grant_publish_pins_the_source_and_its_uploads(own_app):
    statements = own_app.statements(own_app.find("ScannerDefaultPolicy"))
    assert conditions_on(statements, "events:PutEvents") == [
        {"ForAllValues:StringEquals": {"events:source": ["scan/ner*"]}}
    ]
    (upload,) = (each["Resource"] for each in statements if each["Action"] == "s3:PutObject")
    assert upload.endswith(">/payloads/scan%2Fner%2A/*")


def test_naming_operators_closes_dead_letters_to_everyone_else(own_app):
    statements = own_app.statements(own_app.find("LiveQueuePoliciesDeadLetters"))
    (condition,) = conditions_on(statements, "sqs:ReceiveMessage")
    *roles, operator = condition["ArnNotLike"]["aws:PrincipalArn"]
    assert operator == OPERATOR
    assert [role.split("Role")[0] for role in roles] == ["<LiveFunctionschores", "<LiveFunctionssweep"]


def test_two_stages_share_no_name(own_app):
    names = [
        (resource["Type"], str(properties.get("EventBusName")), value)
        for resource in own_app.resources.values()
        for properties in [resource.get("Properties", {})]
        for key, value in properties.items()
        if key in ("Name", "QueueName", "FunctionName", "LogGroupName", "LayerName", "RoleName", "TopicName")
        and not value.startswith("<")
    ]
    assert len(names) > 70
    assert len(set(names)) == len(names)
