"""cfn-lint, cdk-nag and AWS's quotas."""

import json
import re

import pytest
from aws_cdk import aws_iam as iam
from cdk_nag import AwsSolutionsChecks
from cfnlint.api import lint

from factbus.config import load_config
from factbus.domain import limits
from factbus.infra import FactbusStack
from factbus.shipped import shipped
from tests.infra.synthesis import ACCOUNT, REGION, Templates, base_config, new_app, new_stack
from tests.support.deployed import write_config

LONGEST_STAGE, LONGEST_PARTITION, LONGEST_REGION = "s" * 15, "aws-us-gov", "ap-southeast-7"
LONGEST_NAMES = {"Bucket": 63, "Role": 64}
"""Tables and topics have up to 256 characters."""


def nag_findings(templates):
    return [each.rule_name for each in AwsSolutionsChecks().validate_scope(templates.app).violations]


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    """As `cdk synth` makes it: the starter config, for any account and region."""
    app = new_app(tmp_path_factory.mktemp("starter"))
    FactbusStack(app, config=load_config(shipped("config")))
    return Templates(app)


def test_cfn_lint_finds_nothing(starter):
    assert len(starter.paths) >= 2
    assert [str(found) for path in starter.paths for found in lint(path.read_text(), regions=[REGION])] == []


def test_cdk_nag_finds_nothing(starter):
    assert nag_findings(starter) == []


def test_the_outputs_name_the_bus_and_the_policies(starter):
    outputs = starter.by_file["factbus-dev.template.json"]["Outputs"]
    assert {"BusName", "ProducerPolicyArn", "OperatorPolicyArn"} <= outputs.keys()


def test_a_synth_carries_the_checks_warnings(tmp_path):
    app = new_app(tmp_path / "out")
    stack = new_stack(app, write_config(tmp_path / "config", "https://consumers.example", routes=[]))
    messages = app.synth().get_stack_by_name(stack.stack_name).messages
    [warning] = (each for each in messages if "consumers.alpha" in str(each.entry.data))
    assert warning.level.name == "WARNING"
    assert "workflow-registry.yaml:3: consumers.alpha: no route leads to it" in warning.entry.data


def test_the_waivers_cover_prefixes_in_nested_stacks_but_no_blanket_right(config, tmp_path):
    app = new_app(tmp_path)
    parts = new_stack(app, config).factbus.parts
    blanket = iam.PolicyStatement(actions=["s3:*"], resources=["*"])
    rights = [*parts.access.share_state(), blanket]
    parts.runtime.make_function("greedy", timeout_seconds=3, rights=rights, scope=parts.scope_for("beta"))
    assert sorted(nag_findings(Templates(app))) == [
        "AwsSolutions-IAM5[Action::s3:*]",
        "AwsSolutions-IAM5[Resource::*]",
    ]


def largest_config(folder):
    consumers = [f"c{number:03}".ljust(48, "x") for number in range(limits.CONSUMERS)]
    routes = [
        {
            "name": f"r{number:04}".ljust(64, "x"),
            "match": {"events": [f"big.t{number}"], "payload": {"n": [number]}},
            "to": [consumers[number // 2 % len(consumers)]],
            "priority": ("high", "normal")[number % 2],
        }
        for number in range(limits.ROUTES)
    ]
    types = {f"t{number}": {"schemas": {1: {"type": "object"}}} for number in range(limits.ROUTES)}
    return base_config(
        folder,
        taxonomy={"big": {"types": types}},
        routes=routes,
        consumers={name: {"type": "webhook", "url": "https://consumers.example"} for name in consumers},
        settings={"ingress": {"ci": {"type": "factbus", "secret": "token", "events": "big.t0"}}},
    )


@pytest.mark.slow
def test_the_largest_config_fits_the_quotas_with_a_function_and_a_policy_for_each_consumer(tmp_path):
    config, app = largest_config(tmp_path / "config"), new_app(tmp_path / "out")
    parts = new_stack(app, config, stage=LONGEST_STAGE).factbus.parts
    for name in config.consumers:
        scope, rights = parts.scope_for(name), parts.access.share_state()
        parts.runtime.make_function(f"agent_{name}", timeout_seconds=3, rights=rights, scope=scope)
        iam.ManagedPolicy(scope, f"Worker-{name}", statements=rights)
    templates = Templates(app)

    for path in templates.paths:
        template = templates.by_file[path.name]
        assert len(template["Resources"]) <= 500
        assert len(template.get("Parameters", {})) <= 200
        assert path.stat().st_size <= 1_000_000
    # Room is left for a DLQ for each consumer's registry, and for a full set of rules.
    top = templates.by_file[f"factbus-{LONGEST_STAGE}.template.json"]["Resources"]
    rules = [rule for rule in templates.of("AWS::Events::Rule").values() if "EventPattern" in rule]
    assert len(top) - len(rules) + 100 + limits.CONSUMERS <= 500
    assert sum(queue["id"] in top for queue in templates.queues.values()) == len(templates.queues) > 200
    assert max(map(len, templates.queues)) <= 80
    assert max(map(len, templates.functions)) <= 64
    assert len(templates.functions) > limits.CONSUMERS
    assert len(rules) <= 100
    assert max(len(rule["EventPattern"]) for rule in rules) <= 2048
    assert sum("wildcard" in rule["EventPattern"] for rule in rules) <= 30
    for kind, most in (("IAM::Policy", 10_240), ("IAM::ManagedPolicy", 6_144), ("SQS::QueuePolicy", 8_192)):
        for policy in templates.of(f"AWS::{kind}").values():
            assert deployed_size(policy["PolicyDocument"]) <= most, kind
    assert all(len(templates.statements(id)) <= 20 for id in templates.of("AWS::SQS::QueuePolicy"))


def deployed_size(document):
    """With the longest partition and region, and the longest name that AWS allows for each resource."""

    def longest(reference):
        name = next((most for kind, most in LONGEST_NAMES.items() if kind in reference[0]), 256)
        return "x" * (name + len(f"arn:{LONGEST_PARTITION}:dynamodb:{LONGEST_REGION}:{ACCOUNT}:function:"))

    text = json.dumps(document, separators=(",", ":"))
    text = re.sub(f"<AWS::Region>|{REGION}", LONGEST_REGION, text).replace("<AWS::AccountId>", ACCOUNT)
    return len(re.sub("<[^>]*>", longest, text.replace("arn:aws:", f"arn:{LONGEST_PARTITION}:")))
