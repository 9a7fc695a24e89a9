"""One stage of factbus: as a construct for any CDK app, and as a stack of its own."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aws_cdk import Annotations, CfnOutput, Stack
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from constructs import Construct

from factbus.config import find_folder, load_config
from factbus.domain.config import Config
from factbus.domain.event import SYSTEM_SOURCE
from factbus.domain.layout import BATCH_SIZE, INTAKE_BATCH, plan_layout
from factbus.domain.names import DEFAULT_STAGE, Names
from factbus.errors import FactbusError
from factbus.infra.access import Access
from factbus.infra.features import features
from factbus.infra.parts import Parts
from factbus.infra.pipeline import DEFAULT_INTAKE_CONCURRENCY, Ingest, Relay, Upkeep
from factbus.infra.policies import Policies
from factbus.infra.queue_policies import QueuePolicies
from factbus.infra.queues import Queues
from factbus.infra.rules import Rules
from factbus.infra.runtime import Runtime
from factbus.infra.setup import Setup
from factbus.infra.storage import Storage
from factbus.infra.target import Target


class Factbus(Construct):
    """The bus, rules, queues, storage and functions of one stage.

    `config` is a folder, checked as `factbus check` would, or a config that is already loaded.
    `intake_concurrency` caps the ingest invocations for normal priority; high priority gets twice that.
    `intake_batch` is the most events that one of them takes from a backlog.
    `operators` are IAM ARNs. If any are given, no one else but the stack may read the dead-letter queues.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        config: Config | Path | str | None = None,
        stage: str = DEFAULT_STAGE,
        intake_concurrency: int = DEFAULT_INTAKE_CONCURRENCY,
        intake_batch: int | None = None,
        operators: Sequence[str] = (),
        target: Target = Target.AWS,
    ) -> None:
        super().__init__(scope, id)
        if not 2 <= intake_concurrency <= 1000:
            raise FactbusError(f"intake_concurrency is {intake_concurrency}: Lambda takes 2 to 1000")
        if intake_batch is not None and not BATCH_SIZE <= intake_batch <= INTAKE_BATCH:
            raise FactbusError(f"intake_batch is {intake_batch}: give {BATCH_SIZE} to {INTAKE_BATCH}")
        folder = None
        if not isinstance(config, Config):
            folder = find_folder(Path(config) if config else None)
            warn = partial(Annotations.of(self).add_warning_v2, "factbus:config")
            config = load_config(folder, warn=warn)
        self.parts = parts = self._foundation(config, folder, Names(stage), target)
        self.bus = parts.bus
        Ingest(self, "Ingest", parts, intake_concurrency, intake_batch)
        Relay(self, "Relay", parts)
        Upkeep(self, "Upkeep", parts)
        setup = Setup(self, "Setup", parts)
        rules = Rules(self, "Rules", parts)
        policies = Policies(self, "Policies", parts)
        self.producer_policy, self.operator_policy = policies.producer, policies.operator
        for name, feature in features():
            feature(self, name, parts)
        bus_access = QueuePolicies(self, "QueuePolicies", parts, operators).bus_access
        rules.node.add_dependency(bus_access)
        # The manifest means "ready" to the spool and the CLI: a bus without its rules drops events.
        parts.storage.manifest_parameter.node.add_dependency(rules, bus_access, setup)

    def grant_publish(self, grantee: iam.IGrantable, *, source: str) -> None:
        """Lets `grantee` publish events, large ones too, as this source and no other."""
        if source in ("", SYSTEM_SOURCE):
            raise FactbusError(f"cannot grant the source {source!r}: give the producer a name of its own")
        for statement in self.parts.access.publish(source):
            grantee.grant_principal.add_to_principal_policy(statement)

    def _foundation(self, config: Config, folder: Path | None, names: Names, target: Target) -> Parts:
        layout = plan_layout(config)
        storage = Storage(self, "Storage", names=names, target=target)
        return Parts(
            root=self,
            config=config,
            config_folder=folder,
            layout=layout,
            names=names,
            target=target,
            bus=events.EventBus(self, "Bus", event_bus_name=names.bus),
            storage=storage,
            queues=Queues(self, "Queues", names=names, config=config, layout=layout),
            access=Access(Stack.of(self), names, storage, target),
            runtime=Runtime(self, "Functions", names=names, target=target, manifest=storage.manifest_json),
        )


class FactbusStack(Stack):
    """The stack `factbus-<stage>`. It takes the options of `Factbus`, and passes the rest to `Stack`."""

    def __init__(
        self,
        scope: Construct,
        id: str | None = None,
        *,
        config: Config | Path | str | None = None,
        stage: str = DEFAULT_STAGE,
        intake_concurrency: int = DEFAULT_INTAKE_CONCURRENCY,
        intake_batch: int | None = None,
        operators: Sequence[str] = (),
        target: Target = Target.AWS,
        **stack_options: Any,
    ) -> None:
        name = Names(stage).bus
        defaults: dict[str, Any] = {"stack_name": name, "description": f"factbus event router, stage {stage}"}
        super().__init__(scope, id or name, **(defaults | stack_options))
        self.factbus = Factbus(
            self,
            "Factbus",
            config=config,
            stage=stage,
            intake_concurrency=intake_concurrency,
            intake_batch=intake_batch,
            operators=operators,
            target=target,
        )
        CfnOutput(self, "BusName", value=self.factbus.bus.event_bus_name)
        CfnOutput(self, "ProducerPolicyArn", value=self.factbus.producer_policy.managed_policy_arn)
        CfnOutput(self, "OperatorPolicyArn", value=self.factbus.operator_policy.managed_policy_arn)
