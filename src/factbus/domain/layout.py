"""The consumer queues that a deploy creates. A hot reload has to make do with them."""

import math

from factbus.domain.config import Config
from factbus.domain.config.consumer import Consumer
from factbus.domain.decision import Priority, Record

BATCH_SIZE = 10
INTAKE_BATCH = 100
"""The most that ingest takes at once from a backlog. One read looks up as many."""
CATCH_ALL_DELAY_SECONDS = 2
_LEAST_CONCURRENCY = 2  # of an SQS event source mapping


class ConsumerQueue(Record, frozen=True):
    suffix: str
    """Its name is `Names.resource(suffix)`."""
    priority: Priority = "normal"
    pulled: bool = False
    """Read by a worker and not by the relay function. Such a queue is FIFO."""
    concurrency: int = _LEAST_CONCURRENCY


SPARE_QUEUE = ConsumerQueue(suffix="to-spare")


class Layout(Record, frozen=True):
    queues: dict[str, tuple[ConsumerQueue, ...]]
    """By consumer: its normal queue, then its high-priority one if it has two."""
    registries: tuple[str, ...] = ()

    def queues_of(self, consumer: str) -> tuple[ConsumerQueue, ...]:
        return self.queues.get(consumer, (SPARE_QUEUE,))

    def queue_for(self, consumer: str, priority: Priority) -> ConsumerQueue:
        return self.queues_of(consumer)[-1 if priority == "high" else 0]

    def threads(self, consumer: str, max_in_flight: int) -> int:
        """How many calls one invocation may have open, so that all together keep to the cap."""
        return max(1, max_in_flight // sum(queue.concurrency for queue in self.queues_of(consumer)))


def plan_layout(config: Config) -> Layout:
    priorities: dict[str, set[Priority]] = {name: set() for name in config.consumers}
    for route in config.routes:
        for name in route.to:
            priorities[name].add(route.priority)
    if config.settings.audit:
        priorities[config.settings.audit].add("normal")
    registries = {consumer.dlq_registry for consumer in config.consumers.values()}
    return Layout(
        queues={
            name: _queues(name, each, priorities[name])
            for name, each in config.consumers.items()
            if each.takes_deliveries
        },
        registries=tuple(sorted(filter(None, registries))),
    )


def _queues(name: str, consumer: Consumer, priorities: set[Priority]) -> tuple[ConsumerQueue, ...]:
    split = len(priorities) == 2 and consumer.max_in_flight >= 2 * _LEAST_CONCURRENCY
    cap = consumer.max_in_flight // (2 if split else 1)
    concurrency = max(_LEAST_CONCURRENCY, math.ceil(cap / BATCH_SIZE))
    ending = ".fifo" if consumer.pulled else ""
    lanes: dict[str, Priority] = {"to": "normal", "hi": "high"} if split else {"to": "normal"}
    return tuple(
        ConsumerQueue(
            suffix=f"{lane}_{name}{ending}",
            priority=priority,
            pulled=consumer.pulled,
            concurrency=concurrency,
        )
        for lane, priority in lanes.items()
    )
