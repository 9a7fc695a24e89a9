"""One deployed stack, as the use cases see it. This is the one place where the adapters are wired."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Self

from factbus.aws.blobs import Blobs
from factbus.aws.clients import Clients
from factbus.aws.dead_letters import DeadLetters
from factbus.aws.deliveries import Deliveries
from factbus.aws.facts import Facts
from factbus.aws.gates import Gates
from factbus.aws.live_config import LiveConfig
from factbus.aws.manifest import Manifest, find_manifest
from factbus.aws.marks import Marks
from factbus.aws.queues import Queues
from factbus.aws.secrets import Secrets
from factbus.aws.table import Table
from factbus.aws.tallies import Tallies
from factbus.domain.names import Names


class Stack:
    def __init__(self, clients: Clients, manifest: Manifest, clock: Callable[[], float] = time.time) -> None:
        self.clients = clients
        self.manifest = manifest
        self.names = Names(manifest.stage)
        self._clock = clock
        self.facts_table = Table(clients["dynamodb"], manifest.facts_table)
        self.state_table = Table(clients["dynamodb"], manifest.state_table)
        self.blobs = Blobs(clients, manifest.bucket)
        self.secrets = Secrets(clients, self.names.secrets_prefix, self.now)
        self.facts = Facts(self.facts_table, self.blobs)
        self.deliveries = Deliveries(self.facts_table)
        self.dead_letters = DeadLetters(self.facts_table, self.blobs)
        self.live_config = LiveConfig(self.state_table, self.blobs, self.now)
        self.gates = Gates(self.state_table, self.now)
        self.tallies = Tallies(self.state_table)
        self.marks = Marks(self.state_table)

    @classmethod
    def connect(cls, stage: str | None = None) -> Self:
        """The stack that the environment points to."""
        clients = Clients()
        return cls(clients, find_manifest(clients, stage))

    @cached_property
    def queues(self) -> Queues:
        return Queues(self.clients["sqs"], self.manifest.account)

    def now(self) -> float:
        """Epoch seconds, to the millisecond that rows keep."""
        return round(self._clock(), 3)
