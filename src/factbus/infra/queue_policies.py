"""What the queues themselves allow and refuse. A queue takes one policy, so each is in one group."""

from collections.abc import Sequence

from aws_cdk import Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from factbus.infra.parts import Parts

_TAKE = ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:PurgeQueue", "sqs:StartMessageMoveTask"]


class QueuePolicies(Construct):
    """With `operators`, dead letters and the private intake are closed to the rest of the account too."""

    def __init__(self, scope: Construct, id: str, parts: Parts, operators: Sequence[str]) -> None:
        super().__init__(scope, id)
        self._parts, self._operators = parts, operators
        queues, intake = parts.queues, parts.queues.intake
        self.bus_access = self._policy(
            "FedByBus",
            [intake["high"], intake["normal"], intake["catch-all"], queues.transport_dlq],
            self._allow_rules(),
        )
        self._policy("Private", [intake["private"]], self._only(list(parts.functions), ["sqs:SendMessage"]))
        readers = [name for name in parts.functions if name in parts.dead_letter_readers]
        self._policy("DeadLetters", list(queues.dlqs.values()), self._only(readers, _TAKE))
        if not parts.target.emulated:
            dlqs = [queues.doorbell_dlq, queues.doorbell_fifo_dlq]
            self._policy("Doorbells", [queues.chores, *dlqs, *queues.consumers.values()])

    def _policy(self, id: str, queues: list[sqs.Queue], *statements: iam.PolicyStatement) -> Construct:
        policy = sqs.QueuePolicy(self, id, queues=queues)
        policy.document.add_statements(*statements)
        if not self._parts.target.emulated:
            policy.document.add_statements(self._deny(["sqs:*"], {"Bool": {"aws:SecureTransport": "false"}}))
        return policy

    def _allow_rules(self) -> iam.PolicyStatement:
        """One statement for the whole bus, as a queue's policy holds only 20."""
        rules = Stack.of(self).format_arn(
            service="events", resource="rule", resource_name=f"{self._parts.names.bus}/*"
        )
        return iam.PolicyStatement(
            principals=[iam.ServicePrincipal("events.amazonaws.com")],
            actions=["sqs:SendMessage"],
            resources=[self._parts.access.queue_arn("*")],
            conditions={"ArnLike": {"aws:SourceArn": rules}},
        )

    def _only(self, functions: list[str], actions: list[str]) -> iam.PolicyStatement:
        if not self._operators:
            # A queue's policy cannot ask who holds the operator policy, so IAM decides within the account.
            return self._deny(actions, {"StringNotEquals": {"aws:PrincipalAccount": Stack.of(self).account}})
        roles = [role.role_arn for name in functions if (role := self._parts.functions[name].role)]
        return self._deny(actions, {"ArnNotLike": {"aws:PrincipalArn": [*roles, *self._operators]}})

    def _deny(self, actions: list[str], conditions: dict[str, object]) -> iam.PolicyStatement:
        return iam.PolicyStatement(
            effect=iam.Effect.DENY,
            principals=[iam.AnyPrincipal()],
            actions=actions,
            resources=[self._parts.access.queue_arn("*")],
            conditions=conditions,
        )
