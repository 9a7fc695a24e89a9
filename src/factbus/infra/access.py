"""IAM statements on a stage's resources. Queues go by name prefix, so no policy grows with the config."""

from collections.abc import Iterable, Mapping, Sequence

from aws_cdk import ArnFormat, Stack
from aws_cdk import aws_iam as iam

from factbus.aws import schema
from factbus.domain.event import SYSTEM_SOURCE
from factbus.domain.names import Names
from factbus.domain.payload_ref import UPLOAD_PREFIX, source_prefix
from factbus.infra.storage import Storage
from factbus.infra.target import Target

CONSUMER_QUEUES = ("to*", "hi_*")
DEAD_LETTER_QUEUES = "dlq*"
CHORES_QUEUE = "chores"
PRIVATE_INTAKE = "intake_private"
READ = ("GetItem", "BatchGetItem", "Query")
WRITE = ("PutItem", "UpdateItem")
_BATCHED = ("SendMessage", "DeleteMessage", "ChangeMessageVisibility")

Statements = list[iam.PolicyStatement]


def allow(
    service: str,
    actions: Sequence[str],
    resources: Sequence[str],
    conditions: Mapping[str, object] | None = None,
) -> Statements:
    named = [f"{service}:{action}" for action in actions]
    return [iam.PolicyStatement(actions=named, resources=resources, conditions=conditions)]


def leading_keys(patterns: Iterable[str]) -> dict[str, object]:
    return {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": list(patterns)}}


class Access:
    """Each method gives a list of statements. A queue is named by its suffix, which may end in `*`."""

    def __init__(self, stack: Stack, names: Names, storage: Storage, target: Target) -> None:
        self._stack, self._names, self._storage, self._target = stack, names, storage, target

    def arn(self, service: str, resource: str) -> str:
        return self._stack.format_arn(
            service=service, resource=resource, arn_format=ArnFormat.NO_RESOURCE_NAME
        )

    def queue_arn(self, suffix: str) -> str:
        return self.arn("sqs", self._names.resource(suffix))

    def queues(self, actions: Sequence[str], *suffixes: str) -> Statements:
        if self._target is Target.MINISTACK:  # on AWS, a right covers its batch form
            actions = [*actions, *(f"{action}Batch" for action in actions if action in _BATCHED)]
        return allow("sqs", actions, [self.queue_arn(suffix) for suffix in suffixes])

    def send(self, *suffixes: str) -> Statements:
        return self.queues(["SendMessage"], *suffixes)

    def consume(self, *suffixes: str) -> Statements:
        actions = ["ReceiveMessage", "DeleteMessage", "ChangeMessageVisibility", "GetQueueAttributes"]
        return self.queues(actions, *suffixes)

    def facts(self, *actions: str) -> Statements:
        table = self._storage.facts.table_arn
        indexes = [f"{table}/index/*"] if "Query" in actions else []
        return allow("dynamodb", actions, [table, *indexes])

    def update_deliveries(self, conditions: Mapping[str, object] | None = None) -> Statements:
        """PartiQL updates, which lease and settle a whole batch in one call."""
        statements = allow("dynamodb", ["PartiQLUpdate"], [self._storage.facts.table_arn], conditions)
        return statements + self.on_ministack("dynamodb", "BatchExecuteStatement")

    def on_ministack(self, service: str, *actions: str) -> Statements:
        """For calls that MiniStack does not authorise by the resource that AWS uses. Nothing elsewhere."""
        return allow(service, actions, ["*"]) if self._target is Target.MINISTACK else []

    def state(self, *actions: str) -> Statements:
        return allow("dynamodb", actions, [self._storage.state.table_arn])

    def objects(self, actions: Sequence[str], *prefixes: str) -> Statements:
        return allow("s3", actions, [self._storage.bucket.arn_for_objects(f"{each}*") for each in prefixes])

    def list_bucket(self) -> Statements:
        """Without this, S3 answers 403 for a missing key, and not 404."""
        return allow("s3", ["ListBucket"], [self._storage.bucket.bucket_arn])

    def secrets(self, *actions: str, name: str = "*") -> Statements:
        return allow("ssm", actions, [self.arn("ssm", f"parameter{self._names.secrets_prefix}{name}")])

    def read_manifest(self) -> Statements:
        return allow("ssm", ["GetParameter"], [self.arn("ssm", f"parameter{self._names.manifest_parameter}")])

    def bus(self, *actions: str, conditions: Mapping[str, object] | None = None) -> Statements:
        return allow("events", actions, [self.arn("events", f"event-bus/{self._names.bus}")], conditions)

    def confirm_bus(self) -> Statements:
        """A bus that does not exist drops events silently, so a publisher looks first."""
        return self.bus("DescribeEventBus") + self.on_ministack("events", "DescribeEventBus")

    def put_events(self, source: str | None) -> Statements:
        """As one source, or else as any but the stack's own. One call can carry several sources."""
        operator = "ForAllValues:StringEquals" if source else "ForAllValues:StringNotEquals"
        return self.bus("PutEvents", conditions={operator: {"events:source": [source or SYSTEM_SOURCE]}})

    def publish(self, source: str | None = None) -> Statements:
        """All that a `Publisher` does."""
        return [
            *self.put_events(source),
            *self.confirm_bus(),
            *self.objects(["PutObject"], source_prefix(source) if source else UPLOAD_PREFIX),
            *self.read_manifest(),
        ]

    def share_state(self) -> Statements:
        """What every function of the stack needs: the live config, and the state table."""
        return self.state(*READ, "PutItem", "UpdateItem") + self.objects(["GetObject"], schema.CONFIG_PREFIX)

    def record(self) -> Statements:
        """Recording facts and dead letters, and ringing for what they set off."""
        return [
            *self.facts(*READ, *WRITE),
            *self.update_deliveries(),
            *self.objects(["GetObject"], UPLOAD_PREFIX, schema.KEPT_PREFIX),
            *self.objects(["PutObject"], schema.KEPT_PREFIX, schema.OUTBOX_PREFIX),
            *self.list_bucket(),
            *self.send(*CONSUMER_QUEUES, CHORES_QUEUE, PRIVATE_INTAKE, DEAD_LETTER_QUEUES),
        ]

    def tend(self) -> Statements:
        """Recording, and also watching the queues and tidying up."""
        return [
            *self.record(),
            *self.state("DeleteItem"),
            *self.queues(["GetQueueAttributes"], "*"),
            *self.consume(DEAD_LETTER_QUEUES),
        ]
