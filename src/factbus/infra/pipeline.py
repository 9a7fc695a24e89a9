"""The functions that carry an event from the intake queues to its consumers, and what invokes them."""

from aws_cdk import Duration
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_iam as iam
from constructs import Construct

from factbus.aws import schema
from factbus.domain.event import SYSTEM_SOURCE
from factbus.domain.layout import BATCH_SIZE, INTAKE_BATCH, SPARE_QUEUE
from factbus.infra import timeouts
from factbus.infra.access import CHORES_QUEUE, CONSUMER_QUEUES
from factbus.infra.parts import Parts
from factbus.infra.target import Target

DEFAULT_INTAKE_CONCURRENCY = 4
"""With the catch-all's 2 and the private queue's 2, this leaves room for high priority in a new account."""


class Ingest(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts, concurrency: int, batch: int | None) -> None:
        super().__init__(scope, id)
        # As it is published, MiniStack can lose messages when a function reads a queue that has a mapping.
        batch = batch or (BATCH_SIZE if parts.target is Target.MINISTACK else INTAKE_BATCH)
        access = parts.access
        function = parts.runtime.make_function(
            "ingest",
            timeout_seconds=timeouts.INGEST_SECONDS,
            rights=[
                *access.share_state(),
                *access.record(),
                *access.facts("PartiQLInsert"),
                *access.consume("intake_*"),
            ],
            environment={"FACTBUS_INTAKE_BATCH": str(batch)},
        )
        half = max(2, concurrency // 2)
        caps = {"high": min(1000, 2 * concurrency), "normal": concurrency, "catch-all": half, "private": half}
        for which, cap in caps.items():
            parts.feed(self, function, f"intake_{which}", cap)


class Relay(Construct):
    """It talks to the outside world, so it can read no fact."""

    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        access = parts.access
        keep_off_pulled_queues = iam.PolicyStatement(
            effect=iam.Effect.DENY, actions=["sqs:*"], resources=[access.queue_arn("*.fifo")]
        )
        function = parts.runtime.make_function(
            "relay",
            timeout_seconds=timeouts.RELAY_SECONDS,
            rights=[
                *access.share_state(),
                *access.update_deliveries(),
                *access.objects(["GetObject"], schema.RELAY_OUTBOX),
                *access.list_bucket(),
                *access.secrets("GetParameter"),
                *access.send(CHORES_QUEUE, *CONSUMER_QUEUES),
                *access.consume(*CONSUMER_QUEUES),
                keep_off_pulled_queues,
            ],
        )
        # Nested from the first deploy on: Lambda refuses a second mapping, so one can never be moved.
        mappings = parts.nested("RelayMappings")
        for queue in (SPARE_QUEUE, *(each for own in parts.layout.queues.values() for each in own)):
            if not queue.pulled:
                parts.feed(mappings, function, queue.suffix, queue.concurrency)


class Upkeep(Construct):
    """The chores function, on demand, and the sweep, every minute."""

    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        access, inboxes = parts.access, (CHORES_QUEUE, "transport_dlq")
        chores = parts.runtime.make_function(
            "chores",
            timeout_seconds=timeouts.CHORES_SECONDS,
            rights=access.share_state() + access.tend() + access.consume(*inboxes),
        )
        for suffix in inboxes:
            parts.feed(self, chores, suffix, concurrency=2)
        sweep = parts.runtime.make_function(
            "sweep",
            timeout_seconds=timeouts.SWEEP_SECONDS,
            rights=[
                *access.share_state(),
                *access.tend(),
                *access.secrets("GetParameter"),
                *access.put_events(SYSTEM_SOURCE),
                *access.confirm_bus(),
            ],
        )
        parts.dead_letter_readers.update(("chores", "sweep"))
        # A missed sweep is never repeated: the next one does its work.
        minute = Duration.minutes(1)
        sweep.configure_async_invoke(retry_attempts=0, max_event_age=minute)
        events.Rule(
            self,
            "EveryMinute",
            rule_name=parts.names.resource("sweep"),
            schedule=events.Schedule.rate(minute),
            targets=[targets.LambdaFunction(sweep, retry_attempts=0, max_event_age=minute)],
        )
