"""Managed policies to attach to those who publish events and to those who run the CLI."""

from aws_cdk import aws_iam as iam
from constructs import Construct

from factbus.infra.access import READ, WRITE, Statements, allow
from factbus.infra.parts import Parts
from factbus.infra.waivers import waive, waive_prefixes


class Policies(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        bus = parts.names.bus
        self.producer = managed_policy(self, "Producer", f"Publish events to {bus}", parts.access.publish())
        self.operator = managed_policy(
            self,
            "Operator",
            f"Run the factbus CLI against {bus}. Reads every event and secret.",
            _operate(parts),
        )
        waive(self.operator, "IAM5[Resource::*]", "IAM cannot narrow these calls, which only list.")


def managed_policy(scope: Construct, id: str, description: str, statements: Statements) -> iam.ManagedPolicy:
    policy = iam.ManagedPolicy(scope, id, description=description, statements=statements)
    waive_prefixes(policy, statements)
    return policy


def _operate(parts: Parts) -> Statements:
    """Only what the CLI calls. A managed policy holds 6,144 characters, and features add to this one."""
    access, names = parts.access, parts.names
    secrets = access.arn("ssm", f"parameter{names.secrets_prefix.rstrip('/')}")
    return [
        *access.read_manifest(),
        *access.record(),
        *access.state(*READ, *WRITE),
        *access.objects(["GetObject", "PutObject"], ""),
        *access.consume("*"),
        *access.secrets("GetParameter", "GetParametersByPath", "PutParameter"),
        *allow("ssm", ["GetParametersByPath"], [secrets]),
        *access.on_ministack("ssm", "GetParametersByPath"),
        *access.bus("PutEvents"),
        *access.confirm_bus(),
        *access.on_ministack("events", "ListTargetsByRule"),
        *allow("events", ["ListTargetsByRule"], [access.arn("events", f"rule/{names.bus}/*")]),
        *allow("events", ["ListRules"], ["*"]),
        *allow("lambda", ["GetAccountSettings"], ["*"]),
    ]
