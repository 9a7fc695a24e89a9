"""A machine with one declared consumer, which is called as the worker calls it."""

import itertools
import json
import time

import pytest
import yaml

from factbus.domain.config import Config
from factbus.domain.delivery import Delivery, DeliveryKey
from factbus.domain.fact import fact_key
from factbus.machine.callers import machine_caller
from tests.support.deployed import event

_later = itertools.count()


class Declared:
    def __init__(self, folder, kind, declaration, **limits):
        self.folder, self.state_file = folder, folder / "conductor-state.json"
        self.config = Config(categories={}, routes=(), consumers={"it": {"type": kind, **limits}})
        declaration = yaml.safe_load(declaration) if isinstance(declaration, str) else declaration
        (folder / "machine.yaml").write_text(yaml.safe_dump({f"{kind}s": {"it": declaration}}))
        self.call = machine_caller("it", folder, self.config).call

    @staticmethod
    def delivery(payload=None, name="agent.complete", accepted_at=None, **fields):
        """A delivery and its body, as `call` takes them."""
        detail = event(name, payload, **fields)
        row = Delivery(
            key=DeliveryKey(fact_key("tests", detail["id"]), "it"),
            name=name,
            correlation_id=detail["correlation_id"],
            accepted_at=accepted_at or time.time() + next(_later) / 1000,
            give_up_at=0,
            kept_until=0,
            leases=1,
        )
        return row, json.dumps(detail).encode()

    def send(self, payload=None, **fields):
        return self.call(*self.delivery(payload, **fields))

    @property
    def state(self):
        values = json.loads(self.state_file.read_text())
        del values["_factbus"]
        return values


@pytest.fixture
def conductor(tmp_path):
    """Takes the operations, each as a line of YAML."""

    def declare(*operations, **limits):
        return Declared(
            tmp_path, "conductor", {"operations": list(map(yaml.safe_load, operations))}, **limits
        )

    return declare


@pytest.fixture
def action(tmp_path):
    return lambda declaration, **limits: Declared(tmp_path, "action", declaration, **limits)
