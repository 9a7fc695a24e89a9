"""What it takes to serve pull consumers, and nothing of anyone else's."""

from collections.abc import Iterable, Sequence

from aws_cdk import aws_iam as iam
from constructs import Construct

from factbus.aws import schema
from factbus.domain.pulling import possible_queues
from factbus.infra.access import CHORES_QUEUE, Statements, allow
from factbus.infra.parts import Parts
from factbus.infra.waivers import waive_prefixes


def serve(parts: Parts, consumers: Sequence[str]) -> Statements:
    """Their queues, receipts and scrubbed payloads. A receipt is checked by writing, so no row is read."""
    access = parts.access
    return [
        *access.consume(*(queue for name in consumers for queue in possible_queues(name))),
        *access.update_deliveries(_keys(f"{schema.delivery_key_prefix(name)}*" for name in consumers)),
        *access.objects(["GetObject"], *map(schema.outbox_prefix, consumers)),
        *access.send(CHORES_QUEUE),
    ]


def state_rows(parts: Parts, keys: Iterable[str], *actions: str) -> Statements:
    return allow("dynamodb", actions, [parts.storage.state.table_arn], _keys(keys))


def managed_policy(scope: Construct, id: str, description: str, statements: Statements) -> iam.ManagedPolicy:
    policy = iam.ManagedPolicy(scope, id, description=description, statements=statements)
    waive_prefixes(policy, statements)
    return policy


def _keys(patterns: Iterable[str]) -> dict[str, object]:
    return {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": list(patterns)}}
