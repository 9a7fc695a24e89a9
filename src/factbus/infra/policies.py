"""Managed policies to attach to those who publish events and to those who run the CLI."""

from aws_cdk import aws_iam as iam
from constructs import Construct

from factbus.infra.access import READ, WRITE, allow
from factbus.infra.parts import Parts


class Policies(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        access, names = parts.access, parts.names
        self.producer = iam.ManagedPolicy(
            self, "Producer", description=f"Publish events to {names.bus}", statements=access.publish()
        )
        rules = [access.arn("events", f"rule/{each}*") for each in (f"{names.bus}/", names.resource(""))]
        functions = access.arn("lambda", f"function:{names.resource('*')}")
        self.operator = iam.ManagedPolicy(
            self,
            "Operator",
            description=f"Run the factbus CLI against {names.bus}. It can read every event and secret.",
            statements=[
                *access.read_manifest(),
                *access.tend(),
                *access.facts("DescribeTable", "DescribeTimeToLive", "DescribeContinuousBackups"),
                *access.state(*READ, *WRITE, "BatchWriteItem", "DescribeTable", "DescribeTimeToLive"),
                *access.objects(["GetObject", "PutObject"], ""),
                *access.consume("*"),
                *access.secrets("GetParameter", "PutParameter", "DeleteParameter"),
                *access.bus("PutEvents", "DescribeEventBus"),
                *allow("events", ["DescribeRule", "ListTargetsByRule"], rules),
                *allow("lambda", ["GetFunctionConfiguration", "GetFunctionConcurrency"], [functions]),
                # IAM cannot narrow these to a resource.
                *allow("events", ["ListRules"], ["*"]),
                *allow("lambda", ["GetAccountSettings", "ListEventSourceMappings"], ["*"]),
            ],
        )
