"""For each agent: a policy for the machine that runs it, or a function of its own."""

from pathlib import Path

from aws_cdk import CfnOutput
from constructs import Construct

from factbus.aws.schema import consumer_state_key
from factbus.domain.config.agent import AgentConsumer
from factbus.errors import FactbusError
from factbus.infra import timeouts
from factbus.infra.access import Statements
from factbus.infra.agent_code import code_layer
from factbus.infra.parts import Parts
from factbus.infra.policies import managed_policy
from factbus.infra.worker_rights import serve, state_rows
from factbus.worker.serverless import DEFINITION_VARIABLE, Definition


class Agents(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        self._parts = parts
        for name, consumer in parts.config.consumers.items():
            if isinstance(consumer, AgentConsumer):
                home = Construct(parts.scope_for(name), f"Agent-{name}")
                if consumer.runs_as_lambda:
                    self._function(home, name, consumer)
                else:
                    self._policy(home, name)

    def _rights(self, name: str) -> Statements:
        return [
            *serve(self._parts, [name]),
            *state_rows(self._parts, [consumer_state_key(name)], "GetItem", "UpdateItem"),
            *self._parts.access.publish(name),
        ]

    def _policy(self, home: Construct, name: str) -> None:
        description = f"Run the agent {name} of {self._parts.names.bus}"
        policy = managed_policy(home, "Policy", description, self._rights(name))
        CfnOutput(self, f"PolicyArn-{name}", value=policy.managed_policy_arn, description=description)

    def _function(self, home: Construct, name: str, consumer: AgentConsumer) -> None:
        parts, code = self._parts, Path(consumer.code).expanduser()
        definition = Definition(
            name=name,
            consumer=AgentConsumer(type="agent", **consumer.built_in),
            threads=parts.layout.threads(name, consumer.max_in_flight),
        )
        if not code.is_absolute() and parts.config_folder is None:
            raise FactbusError(f"{name}'s `code` starts from the config folder: give `config` as that folder")
        folder = (parts.config_folder or Path()) / code
        function = parts.runtime.make_function(
            f"agent_{name}",
            handler="agent",
            timeout_seconds=timeouts.handling_seconds(consumer.timeout_seconds),
            rights=self._rights(name),
            memory_mb=consumer.function.memory_mb,
            environment={
                **consumer.function.environment,
                "FACTBUS_STAGE": parts.names.stage,
                DEFINITION_VARIABLE: definition.model_dump_json(exclude_defaults=True),
            },
            layers=[code_layer(home, name, consumer.handler or "", folder, parts.target)],
            scope=home,
        )
        for queue in parts.layout.queues_of(name):
            parts.feed(home, function, queue.suffix, queue.concurrency)


construct = Agents
