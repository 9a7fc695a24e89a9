"""A whole stack in this process, on moto and a clock that the test moves. Nothing runs by itself."""

import json
from contextlib import contextmanager
from functools import cache, partial

from moto import mock_aws

from factbus.aws import schema
from factbus.aws.clients import Clients
from factbus.aws.lambda_runtime import hide_until_due
from factbus.aws.manifest import Manifest
from factbus.aws.stack import Stack
from factbus.config import load_config
from factbus.delivery.relay import Relay
from factbus.domain.dead_letter import LetterFilter
from factbus.domain.delivery import DeliveryKey
from factbus.domain.fact import fact_key
from factbus.domain.layout import SPARE_QUEUE
from factbus.domain.names import Names
from factbus.ingest.intake import Intake
from factbus.operations.apply import apply_config
from factbus.operations.deployment import install
from factbus.recovery import sweep
from factbus.recovery.chores import do_chores
from tests.support.deployed import BASE_CONFIG, write_config
from tests.support.fake_aws import Clock, FakeBus, FakeSqs, Faulty, WithPartiQL

MANIFEST = Manifest("dev", "123456789012", "facts", "state", "payloads")
_VISIBILITY = 1980
_moto_clients = cache(Clients)  # making them takes longer than most tests


class InProcess:
    def __init__(self, folder, receiver, **sections):
        self.folder, self.receiver, self.clock, self.names = folder, receiver, Clock(), Names()
        real, self._sqs = _moto_clients(), FakeSqs(self.clock)
        _create_storage(real)
        self.clients = {
            "dynamodb": Faulty(WithPartiQL(real["dynamodb"])),
            "sqs": Faulty(self._sqs),
            "s3": Faulty(real["s3"]),
            "ssm": real["ssm"],
            "events": FakeBus(self._sqs, self.names),
        }
        self.dynamodb, self.sqs = self.clients["dynamodb"], self.clients["sqs"]
        self.stack = self.new_stack()
        self.around_invocation = lambda handle, messages, deadline: handle(messages, deadline)
        write_config(folder, receiver.url, BASE_CONFIG)
        self.deploy(**sections)
        self.restart_functions()

    def new_stack(self):
        """As another process sees it, with caches of its own."""
        return Stack(self.clients, MANIFEST, self.clock)

    def restart_functions(self):
        self._intake, self._relay, self._upkeep = (
            Intake(self.new_stack()),
            Relay(self.new_stack()),
            self.new_stack(),
        )

    def config(self, **sections):
        return load_config(write_config(self.folder, self.receiver.url, self.folder, **sections))

    def deploy(self, **sections):
        install(self.stack, self.config(**sections))

    def apply(self, **sections):
        return apply_config(self.stack, self.config(**sections))

    def put(self, *details):
        """Returns the bus's own ids."""
        return [self.put_text(d["source"], f"{d['category']}.{d['type']}", json.dumps(d)) for d in details]

    def put_text(self, source, name, detail):
        entry = {"Source": source, "DetailType": name, "Detail": detail}
        return self.clients["events"].put_events(Entries=[entry])["Entries"][0]["EventId"]

    def ingest(self):
        intakes = map(self.names.intake, ("high", "normal", "private", "catch-all"))
        return sum(self._drain(queue, self._intake.handle) for queue in intakes)

    def relay(self):
        layout = self.stack.live_config.pointer().layout
        queues = [SPARE_QUEUE, *(each for both in layout.queues.values() for each in both if not each.pulled)]
        return sum(self._drain(self.names.resource(each.suffix), self._relay.handle) for each in queues)

    def chores(self):
        handle = partial(do_chores, self._upkeep)
        return self._drain(self.names.chores, handle) + self._drain(self.names.transport_dlq, handle)

    def sweep(self):
        for job in (sweep.sweep_deliveries, sweep.sweep_wrap_ups, sweep.sweep_dead_letters):
            job(self._upkeep, self.clock() + 40)

    def run(self, seconds=0, *, step=1, sweeping=False):
        """Lets the functions work while this much time passes. With `sweeping`, the sweep runs each step."""
        end = self.clock.ahead + seconds
        while True:
            while self.ingest() + self.relay() + self.chores():
                pass
            if self.clock.ahead >= end:
                return
            self.clock.ahead += step
            if sweeping:
                self.sweep()

    def pass_time(self, seconds):
        self.clock.ahead += seconds

    def messages(self, queue):
        return [json.loads(each.body) for each in self._sqs.queues[queue]]

    def doorbells(self, queue):
        """How many each message holds."""
        return [1 + len(each.get("more", ())) for each in self.messages(queue)]

    def sqs_messages(self, queue):
        return self._sqs.queues[queue]

    def all_messages(self):
        return self._sqs.queues

    def add_message(self, queue, body):
        self._sqs.add(queue, body if isinstance(body, str) else json.dumps(body))

    def lose_messages(self, queue):
        self._sqs.queues[queue].clear()

    def queue_of(self, consumer):
        return self.names.resource(self.stack.live_config.pointer().layout.queues_of(consumer)[0].suffix)

    def fact(self, detail):
        return self.stack.facts.get(fact_key(detail["source"], detail["id"]))

    def key(self, detail, consumer):
        return DeliveryKey(fact_key(detail["source"], detail["id"]), consumer)

    def delivery(self, detail, consumer):
        return self.stack.deliveries.get(self.key(detail, consumer))

    def letters(self, **wanted):
        return list(self.stack.dead_letters.find(LetterFilter(**wanted), self.clock()))

    def rows(self):
        return self.dynamodb.scan(TableName=MANIFEST.facts_table)["Items"]

    def _drain(self, queue, handle):
        """What an event source mapping does. A handler that raises leaves its batch hidden."""
        queues, handled = self.stack.queues, 0
        while self._sqs.queues[queue] and (batch := queues.receive(queue, hide_for=_VISIBILITY)):
            again = self.around_invocation(handle, batch, self.clock() + 330)
            queues.delete([each for each in batch if each.id not in again])
            hide_until_due(self.stack, batch, again)
            handled += len(batch)
        return handled


@contextmanager
def in_process(folder, receiver, **sections):
    """Use it with the `moto_endpoints` fixture. The sections are those of `write_config`."""
    with mock_aws(config={"core": {"reset_boto3_session": False}}):
        yield InProcess(folder, receiver, **sections)


def _create_storage(clients):
    def keys(partition, sort):
        return [{"AttributeName": partition, "KeyType": "HASH"}, {"AttributeName": sort, "KeyType": "RANGE"}]

    def projection(index):
        included = {"ProjectionType": "INCLUDE", "NonKeyAttributes": list(index.projected)}
        return included if index.projected else {"ProjectionType": "KEYS_ONLY"}

    for table, indexes in ((MANIFEST.facts_table, schema.INDEXES), (MANIFEST.state_table, ())):
        types = {"pk": "S", "sk": "S"}
        types |= {each.partition_key: "S" for each in indexes} | {each.sort_key: "N" for each in indexes}
        described = [
            {"IndexName": i.name, "KeySchema": keys(i.partition_key, i.sort_key), "Projection": projection(i)}
            for i in indexes
        ]
        clients["dynamodb"].create_table(
            TableName=table,
            BillingMode="PAY_PER_REQUEST",
            KeySchema=keys("pk", "sk"),
            AttributeDefinitions=[{"AttributeName": n, "AttributeType": t} for n, t in types.items()],
            **({"GlobalSecondaryIndexes": described} if described else {}),
        )
    clients["s3"].create_bucket(Bucket=MANIFEST.bucket)
