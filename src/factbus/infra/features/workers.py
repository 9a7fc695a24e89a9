"""The policy for a machine whose worker serves conductors, actions and `via: worker` consumers."""

from collections.abc import Iterator, Mapping

from aws_cdk import CfnOutput, Stack
from constructs import Construct

from factbus.aws import schema
from factbus.domain.config.agent import AgentConsumer
from factbus.domain.config.consumer import Consumer
from factbus.domain.config.webhook import HttpConsumer
from factbus.infra.access import Statements
from factbus.infra.parts import Parts
from factbus.infra.policies import managed_policy
from factbus.infra.worker_rights import serve, state_rows

_POLICY_ROOM = 4400  # of 6,144 characters; the rest is for what does not grow with the consumers
_ARN = 90  # at most, less the name that ends it


class Workers(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        served = {
            name: each
            for name, each in parts.config.consumers.items()
            if each.pulled and not isinstance(each, AgentConsumer)
        }
        for number, group in enumerate(_fitting_a_policy(served), start=1):
            label = f"WorkerPolicy{number if number > 1 else ''}"
            description = f"Run factbus work for {parts.names.bus}"
            policy = managed_policy(self, label, description, _rights(parts, group))
            output = CfnOutput(self, f"{label}Arn", value=policy.managed_policy_arn)
            if Stack.of(self).stack_name == parts.names.bus:  # someone's own stack may hold two stages
                output.override_logical_id(f"{label}Arn")


def _rights(parts: Parts, consumers: Mapping[str, Consumer]) -> Statements:
    access = parts.access
    rights = [
        *access.read_manifest(),
        *state_rows(parts, map(schema.consumer_state_key, consumers), "GetItem", "PutItem", "UpdateItem"),
    ]
    if queued := [name for name, each in consumers.items() if each.takes_deliveries]:
        rights += serve(parts, queued)
    if any(isinstance(each, HttpConsumer) for each in consumers.values()):
        rights += state_rows(parts, [schema.CONFIG_POINTER_KEY], "GetItem")
        rights += access.objects(["GetObject"], schema.CONFIG_PREFIX)
    for secret in _secrets(consumers):
        rights += access.secrets("GetParameter", name=secret)
    return rights


def _fitting_a_policy(consumers: Mapping[str, Consumer]) -> Iterator[dict[str, Consumer]]:
    group: dict[str, Consumer] = {}
    for name, consumer in consumers.items():
        if group and _characters(group | {name: consumer}) > _POLICY_ROOM:
            yield group
            group = {}
        group[name] = consumer
    if group:
        yield group


def _characters(consumers: Mapping[str, Consumer]) -> int:
    """A consumer is named in three ARNs and two keys, and a secret has a statement of its own."""
    for_secrets = sum(2 * _ARN + len(each) for each in _secrets(consumers))
    return for_secrets + sum(3 * _ARN + 5 * len(name) for name in consumers)


def _secrets(consumers: Mapping[str, Consumer]) -> list[str]:
    return sorted({secret for each in consumers.values() for secret in each.secret_names})


construct = Workers
