"""The real endpoint in front of the in-process stack, with the starter taxonomy."""

import dataclasses
import hmac
import json
from types import SimpleNamespace

import pytest
import yaml

from factbus.ingress.endpoint import Endpoint
from factbus.ingress.request import Request
from factbus.shipped import shipped
from tests.support.in_process import in_process
from tests.support.receiver import Receiver

TAXONOMY = yaml.safe_load((shipped("config") / "taxonomy.yaml").read_text())["categories"]
SOURCES = {
    "ci": {"type": "factbus", "events": ["agent.*", "git.branch_create"]},
    "cloud": {"type": "cloudevents", "events": ["agent.*", "external.third_party_event"]},
    "github": {"type": "github"},
    "alerts": {"type": "alertmanager", "incident_labels": ["alertname", "service"], "severities": {"P1": 5}},
    "done": {"type": "reports", "consumers": ["slow"]},
}
SETTINGS = {"ingress": {name: {**each, "secret": f"{name}-secret"} for name, each in SOURCES.items()}}
CONSUMERS = {
    "all": {},
    "slow": {"reports_back": True},
    "other": {"reports_back": True},
    "portable": {"format": "cloudevents"},
}
ROUTES = [
    {"name": "all", "match": {"events": ["*"]}, "to": ["all"]},
    {"name": "jobs", "match": {"events": ["agent.dispatch"]}, "to": ["slow", "other"]},
    {"name": "ce", "match": {"events": ["agent.fail"]}, "to": ["portable"], "scrub": ["stack_trace"]},
]


class Door:
    def __init__(self, bus):
        self.bus, self.receiver, self.endpoint = bus, bus.receiver, Endpoint(bus.new_stack())

    def post(self, name, body, headers=None, *, secret=None, method="POST"):
        """With the source's own credentials, unless `headers` or `secret` replace them."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        secret = f"value-of-{name}" if secret is None else secret
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        own = (
            {"x-hub-signature-256": signature} if name == "github" else {"authorization": f"Bearer {secret}"}
        )
        sent = own | {key.lower(): value for key, value in (headers or {}).items()}
        status, answer = self.endpoint.answer(Request(method, f"/{name}", sent, body))
        return SimpleNamespace(status=status, **answer)

    def delivered(self):
        """Every event that became a fact. Nothing that ingress accepted may have been refused."""
        self.bus.run(3)
        assert self.bus.letters() == []
        return [call.json for call in self.receiver.calls("/all")]


@pytest.fixture
def door(moto_endpoints, tmp_path):
    consumers = {n: {"type": "webhook", "url": f"${{RECEIVER_URL}}/{n}", **c} for n, c in CONSUMERS.items()}
    taxonomy = {name: TAXONOMY[name] for name in ("agent", "git", "external")}
    sections = {"taxonomy": taxonomy, "routes": ROUTES, "consumers": consumers, "settings": SETTINGS}
    with Receiver() as receiver, in_process(tmp_path, receiver, **sections) as bus:
        manifest = json.dumps(dataclasses.asdict(bus.stack.manifest))
        bus.clients["ssm"].put_parameter(Name=bus.names.manifest_parameter, Value=manifest, Type="String")
        for name in SOURCES:
            bus.stack.secrets.put(f"{name}-secret", f"value-of-{name}", overwrite=True)
        yield Door(bus)
