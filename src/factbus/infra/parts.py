"""What the constructs of one stage share."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from aws_cdk import NestedStack
from aws_cdk import aws_events as events
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from factbus.domain.config import Config
from factbus.domain.layout import BATCH_SIZE, Layout
from factbus.domain.names import Names
from factbus.infra.access import Access
from factbus.infra.queues import Queues
from factbus.infra.runtime import Runtime
from factbus.infra.storage import Storage
from factbus.infra.target import Target

_CONSUMER_STACKS = 4  # changing this would move deployed resources


@dataclass(frozen=True, kw_only=True)
class Parts:
    root: Construct
    config: Config
    config_folder: Path | None
    """None for a config that was given already loaded."""
    layout: Layout
    names: Names
    target: Target
    bus: events.EventBus
    storage: Storage
    """`.facts`, `.state` and `.bucket`."""
    queues: Queues
    access: Access
    runtime: Runtime
    """`.make_function(name, ...)`."""
    dead_letter_readers: set[str] = field(default_factory=set)
    """The functions that the dead-letter queues stay open to when they are closed to the account."""

    @property
    def functions(self) -> dict[str, lambda_.Function]:
        return self.runtime.functions

    def nested(self, name: str) -> NestedStack:
        """For resources that grow in number with the config. A stack holds 500."""
        return cast(NestedStack, self.root.node.try_find_child(name) or NestedStack(self.root, name))

    def scope_for(self, consumer: str) -> NestedStack:
        """For one consumer's policy or function. It follows from the name alone, so they never move."""
        return self.nested(f"Consumers{zlib.crc32(consumer.encode()) % _CONSUMER_STACKS}")

    def feed(self, scope: Construct, function: lambda_.IFunction, suffix: str, concurrency: int) -> None:
        """Has a queue invoke a function, whose rights must include `access.consume(suffix)`."""
        mapping = lambda_.EventSourceMapping(
            scope,
            f"From-{suffix}",
            target=function,
            # By name: a reference would take one of a nested stack's 200 parameters.
            event_source_arn=self.access.queue_arn(suffix),
            batch_size=BATCH_SIZE,
            max_concurrency=concurrency,
            report_batch_item_failures=True,
        )
        mapping.node.add_dependency(self.queues.node.find_child(suffix))
