"""Every queue of a stage. They have fixed names, so they all stay in the top stack for good."""

from typing import get_args

from aws_cdk import Duration
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from factbus.domain.config import Config
from factbus.domain.layout import CATCH_ALL_DELAY_SECONDS, SPARE_QUEUE, Layout
from factbus.domain.names import Intake, Names
from factbus.infra import timeouts
from factbus.infra.waivers import waive

_MAX_RECEIVES = 1000  # SQS's most. Throttles use up receives, and poison is rejected in code.


class Queues(Construct):
    def __init__(self, scope: Construct, id: str, *, names: Names, config: Config, layout: Layout) -> None:
        super().__init__(scope, id)
        self._names = names
        self.transport_dlq = self._queue(names.transport_dlq, timeouts.CHORES_SECONDS)
        self.doorbell_dlq = self._queue(names.doorbell_dlq)
        self.doorbell_fifo_dlq = self._queue(f"{names.doorbell_dlq}.fifo")
        self.dlqs = {each: self._queue(names.dlq(each)) for each in (None, *layout.registries)}
        """By agent registry. None is the stack's own."""
        self.intake: dict[Intake, sqs.Queue] = {
            which: self._queue(
                names.intake(which),
                timeouts.INGEST_SECONDS,
                redrive_to=self.transport_dlq,
                delay=CATCH_ALL_DELAY_SECONDS if which == "catch-all" else None,
            )
            for which in get_args(Intake)
        }
        self.chores = self._queue(names.chores, timeouts.CHORES_SECONDS, redrive_to=self.doorbell_dlq)
        self.consumers = {SPARE_QUEUE.suffix: self._relayed(SPARE_QUEUE.suffix)}
        """By `ConsumerQueue.suffix`."""
        for name, consumer in config.consumers.items():
            for queue in layout.queues_of(name):
                self.consumers[queue.suffix] = (
                    self._pulled(queue.suffix, consumer.timeout_seconds)
                    if queue.pulled
                    else self._relayed(queue.suffix)
                )

    def add(self, suffix: str, reader_seconds: int, *, enforce_ssl: bool) -> sqs.Queue:
        """A feature's own queue of events. It is in no shared policy, so it may need one for TLS."""
        name = self._names.resource(suffix)
        return self._queue(name, reader_seconds, redrive_to=self.transport_dlq, enforce_ssl=enforce_ssl)

    def _relayed(self, suffix: str) -> sqs.Queue:
        return self._queue(self._names.resource(suffix), timeouts.RELAY_SECONDS, redrive_to=self.doorbell_dlq)

    def _pulled(self, suffix: str, call_seconds: float) -> sqs.Queue:
        seconds = timeouts.handling_seconds(call_seconds)
        return self._queue(self._names.resource(suffix), seconds, redrive_to=self.doorbell_fifo_dlq)

    def _queue(
        self,
        name: str,
        reader_seconds: int | None = None,
        *,
        redrive_to: sqs.Queue | None = None,
        delay: int | None = None,
        enforce_ssl: bool = False,
    ) -> sqs.Queue:
        queue = sqs.Queue(
            self,
            name.removeprefix(self._names.resource("")),
            queue_name=name,
            fifo=name.endswith(".fifo") or None,
            encryption=sqs.QueueEncryption.SQS_MANAGED,  # EventBridge cannot send under alias/aws/sqs
            enforce_ssl=enforce_ssl,
            retention_period=Duration.days(14),
            max_message_size_bytes=1024 * 1024,
            visibility_timeout=(
                Duration.seconds(timeouts.visibility_seconds(reader_seconds)) if reader_seconds else None
            ),
            delivery_delay=Duration.seconds(delay) if delay else None,
            dead_letter_queue=(
                sqs.DeadLetterQueue(queue=redrive_to, max_receive_count=_MAX_RECEIVES) if redrive_to else None
            ),
        )
        if redrive_to is None:
            waive(queue, "SQS3", "This is a dead-letter queue.")
        return queue
