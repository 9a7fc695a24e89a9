"""The AWS bill, modelled from what the real handlers ask for.

They run in process, where batch sizes can be set. Duration is the one assumption: see `_Metered.invoke`.
"""

import gc
import importlib
import io
import json
import logging
import math
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter

from benchmarks.baselines import create_textbook_table
from benchmarks.billing import Bill, BilledDynamoDb, BilledSqs, sqs_requests
from benchmarks.figure import Figure
from benchmarks.rig import bench_event, config_sections
from benchmarks.sink import Sink
from factbus.recovery.minute import run_jobs
from tests.infra.synthesis import synthesize
from tests.support.in_process import InProcess, in_process

# USD in us-east-1, August 2026.
PRICES = {
    "bus events": 1.00e-6,
    "SQS requests": 0.40e-6,
    "invocations": 0.20e-6,
    "GB-seconds": 0.0000133334,
    "write units": 0.625e-6,
    "read units": 0.125e-6,
    "log bytes": 0.50e-9,
    "stored bytes": 0.25e-9,  # for a month, the default retention
    "idle pollers": 0.26,
    "alarms": 0.10,
    "custom metrics": 0.30,
}
_CALL_MS, _CONSUMER_MS, _SLOW_CONSUMER_MS, _OVERLAP = 10, 50, 500, 10
_THREADS = 4  # of a relay invocation, at the default max_in_flight
_LAMBDA_LOG_BYTES = 350  # the START, END and REPORT lines
_EVENTS, _WORKFLOWS, _MINUTES_A_MONTH = 100, 32, 30 * 24 * 60


class _Metered:
    def __init__(self, bus: InProcess, log: io.StringIO) -> None:
        self.bus, self._log, self.bill = bus, log, Bill()
        bus.stack.queues.depth(bus.names.chores)  # binds the stand-in for the mappings to the unbilled client
        bus.clients["dynamodb"] = BilledDynamoDb(bus.dynamodb, self.bill)
        bus.clients["sqs"] = BilledSqs(bus.sqs, self.bill)
        bus.restart_functions()

    def invoke(self, function: Callable[[], object], threads: int = _THREADS) -> object:
        """At 1 GB. An AWS call takes 10 ms, and a consumer its time. Calls made from threads overlap."""
        self.bill.calls.clear()
        logged, called = self._log.tell(), self.bus.receiver.count()
        result = function()
        calls = self.bill.calls[True] + math.ceil(self.bill.calls[False] / _OVERLAP)
        waits = math.ceil((self.bus.receiver.count() - called) / threads)
        seconds = (calls * _CALL_MS + waits * _CONSUMER_MS) / 1000
        self.bill.units.update({"invocations": 1, "GB-seconds": seconds, "waits for a consumer": waits})
        self.bill.units["log bytes"] += self._log.tell() - logged + _LAMBDA_LOG_BYTES
        return result

    def carry(self) -> None:
        """All that is queued, with the catch-all's late copies. The mappings' own requests are billed too."""

        def handle(handler, messages, deadline):
            self.bill.units["SQS requests"] += sqs_requests([each.body for each in messages]) + 1
            return self.invoke(partial(handler, messages, deadline))

        self.bus.around_invocation = handle
        self.bus.run(2, step=2)

    def take(self) -> Counter[str]:
        units, self.bill.units = self.bill.units, Counter()
        return units

    def per_event(self, batch: int, seconds_apart: float = 0) -> Counter[str]:
        for _ in range(_EVENTS // batch):
            self.bus.put(*(bench_event("one") for _ in range(batch)))
            self.bus.pass_time(1 if batch > 10 else 0)  # a backlog, from which ingest takes more than ten
            self.carry()
            self.bus.pass_time(seconds_apart)
        return _times(self.take(), 1 / _EVENTS) + _ON_THE_BUS

    def per_textbook_event(self) -> Counter[str]:
        """In batches of ten. Its function makes its calls one after another."""
        create_textbook_table(self.bus.dynamodb)
        url = {"URLS": f"{self.bus.receiver.url}/a"}
        with (
            mock.patch("boto3.client", lambda _: self.bus.clients["dynamodb"]),
            mock.patch.dict(os.environ, url),
        ):
            handler = importlib.import_module("benchmarks.baselines.textbook").handler
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: 30_000)
        for _ in range(_EVENTS // 10):
            bodies = [json.dumps({"detail": bench_event("one")}) for _ in range(10)]
            records = [{"messageId": str(n), "body": body} for n, body in enumerate(bodies)]
            if self.invoke(partial(handler, {"Records": records}, context), threads=1)["batchItemFailures"]:
                raise SystemExit("the textbook pipeline failed")
            self.bill.units["SQS requests"] += 2
        return _times(self.take(), 1 / _EVENTS) + Counter({"bus events": 1, "SQS requests": 1})

    def per_sweep(self) -> Counter[str]:
        stack = self.bus.new_stack()
        with mock.patch("factbus.aws.lambda_runtime.start", lambda: stack):
            jobs = importlib.import_module("functions.sweep").JOBS
        gc.enable()  # as the real `start` does
        for minute in range(-1, 60):  # an hour, as some of its work is hourly
            self.invoke(lambda: run_jobs(stack, jobs, stack.now() + 50))
            self.carry()
            self.bus.pass_time(58)
            if minute < 0:
                self.take()
        return _times(self.take(), 1 / 60) + _ON_THE_BUS


_ON_THE_BUS = Counter({"bus events": 1, "SQS requests": 2})  # its rule's copy and the catch-all's


def _times(units: Counter[str], factor: float) -> Counter[str]:
    return Counter({name: count * factor for name, count in units.items()})


def _total(units: Counter[str], consumer_ms: int = _CONSUMER_MS) -> float:
    slower = units["waits for a consumer"] * (consumer_ms - _CONSUMER_MS) / 1000
    return sum(price * units[name] for name, price in PRICES.items()) + slower * PRICES["GB-seconds"]


def _priced(what: str, units: Counter[str], target: str = "") -> Iterator[Figure]:
    yield Figure(what, _total(units), "USD", target)
    for name in PRICES:
        if units[name]:
            yield Figure(f"  {units[name]:,.0f} {name}", PRICES[name] * units[name], "USD")


@contextmanager
def _metered(scratch: str) -> Iterator[_Metered]:
    log, logger = io.StringIO(), logging.getLogger("factbus")
    handler = logging.StreamHandler(log)
    handler.setFormatter(LambdaPowertoolsFormatter(service="factbus", location=None))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    sections = config_sections(_WORKFLOWS - len(config_sections()["consumers"]) - 1)
    del sections["consumers"]["pulled"]["via"]
    try:
        with mock.patch.dict(os.environ), Sink() as sink, redirect_stdout(log):
            del os.environ["AWS_ENDPOINT_URL"]  # moto intercepts only AWS's own host names
            with in_process(Path(scratch, "config"), sink, **sections) as bus:
                yield _Metered(bus, log)
    finally:
        logger.removeHandler(handler)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="factbus-bench-") as scratch:
        with _metered(scratch) as metered:
            full, single = metered.per_event(_EVENTS), metered.per_event(1, seconds_apart=86)
            textbook = metered.per_textbook_event()
            sweep, config = metered.per_sweep(), metered.bus.config()
        templates = synthesize(Path(scratch, "cdk.out"), config)
    alarms = templates.of("AWS::CloudWatch::Alarm").values()
    standing = {
        "idle pollers": len(templates.of("AWS::Lambda::EventSourceMapping")),
        "alarms": len(alarms),
        "custom metrics": sum('"factbus"' in json.dumps(alarm.get("Namespace")) for alarm in alarms),
    }
    yield from _priced("a million events to one consumer, in full batches", _times(full, 1e6), "at most 11")
    yield from _priced("the same, in batches of one", _times(single, 1e6))
    yield from _priced("the textbook pipeline, in full batches", _times(textbook, 1e6))
    for name, units in (("factbus", full), ("the textbook pipeline", textbook)):
        slow = _total(_times(units, 1e6), _SLOW_CONSUMER_MS)
        yield Figure(f"{name} in full batches, to a consumer that takes {_SLOW_CONSUMER_MS} ms", slow, "USD")
    month = _times(single, 30_000) + _times(sweep, _MINUTES_A_MONTH) + Counter(standing)
    yield from _priced(f"a month of {_WORKFLOWS} workflows and 1,000 events a day", month, "at most 16")
