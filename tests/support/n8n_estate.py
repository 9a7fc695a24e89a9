"""Fills a real n8n with workflows, imports them as a user would, and deploys a stack in front of them."""

import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime

import yaml

from factbus.aws.ingress_url import ingress_url
from factbus.aws.stack import Stack
from factbus.domain.delivery import DeliveryKey
from factbus.domain.fact import fact_key
from tests.support.deployed import event, write_config
from tests.support.n8n_workflows import (
    acknowledging,
    dropping,
    failing,
    node,
    responding,
    shipped_workflow,
    waiting,
    webhook,
    workflow,
)
from tests.support.waiting import wait_until

PATIENCE = 300
RESTARTED = ("by-relay", "by-worker")
FLEET = {f"fleet-{n}": [(acknowledging if n % 2 else webhook)(f"hooks/{n}")] for n in range(32)}
CASES = {
    "immediate": [webhook("immediate", "onReceived")],
    "early-custom-body": [webhook("early-custom-body", "responseNode"), responding(), failing()],
    "all-filtered": [webhook("all-filtered"), dropping()],
    "respond-skipped": [webhook("respond-skipped", "responseNode"), dropping(), responding()],
    "no-content": [webhook("no-content", options={"responseCode": {"values": {"responseCode": 204}}})],
    "declining": [webhook("declining", options={"onlyRunIf": "={{ false }}"})],
    "forgetful": [acknowledging("forgetful")],
    "slower-than-timeout": [webhook("slower-than-timeout"), waiting(8)],
    "node-fails": [webhook("node-fails"), failing()],
    "unpublished": [webhook("unpublished")],
    "wrong-method": [webhook("wrong-method", method="GET")],
    "wrong-auth": [webhook("wrong-auth", authentication="headerAuth")],
    "wrong-prefix": [webhook("wrong-prefix")],
    "test-url": [webhook("test-url")],
    "unused-respond": [webhook("unused-respond"), responding()],
    "wrong-key": None,
}
_OTHERS = {
    "fails-later": [acknowledging("fails-later"), failing()],
    "reporting": [webhook("reporting", "onReceived")],
    "echoing": [acknowledging("echoing")],
    "ticking": [
        node("scheduleTrigger", 1.2, rule={"interval": [{"field": "seconds", "secondsInterval": 1}]}),
        failing(),
    ],
    "migrating": [webhook("migrating")],
    "burst": [webhook("burst")],
    **{name: [acknowledging(name), waiting(2)] for name in RESTARTED},
}
_AUTH = {"header": "X-Token", "secret": "n8n-token"}
_SIGNING_KEY = "signing-key-of-the-tests"


class Estate:
    def __init__(self, n8n, folder, receiver, deploy):
        self.n8n, self._folder, self.ids = n8n, folder, {}
        self._fill_n8n()
        settings = {
            "n8n": {"base_url": n8n.url, "api_key_secret": "n8n-api-key", "signing_secret": "n8n-signing"},
            "ingress": {"n8n": {"type": "factbus", "secret": "n8n-ingress", "events": ["external.*"]}},
        }
        write_config(folder, receiver.url, routes=[], consumers={}, settings=settings)
        self.imported = json.loads(n8n.run_factbus("n8n", "import", "--config", folder, "--json"))
        self.consumers = self._registry(receiver)
        called = {name: each for name, each in self.consumers.items() if name != "ticking"}
        self.stack = deploy(base=folder, consumers=called, **self._routing())
        self._aws = Stack(self.stack.clients, self.stack.manifest)
        secrets = {
            "api-key": n8n.api_key,
            "signing": _SIGNING_KEY,
            "token": "not-the-token",
            "ingress": "ingress-token",
        }
        for name, value in secrets.items():
            self._aws.secrets.put(f"n8n-{name}", value, overwrite=True)
        self._point_publisher_at(ingress_url(self.stack.clients, self.stack.names) + "n8n")

    @contextmanager
    def worker(self):
        with subprocess.Popen([sys.executable, "-m", "factbus", "work"], env=self.stack.env) as process:
            try:
                yield
            finally:
                process.kill()

    @contextmanager
    def routing_outcomes(self):
        """Only for as long as needed: it gives every delivery a result to fetch and a wrap-up."""
        echoed = {"events": ["system.delivery_completed"], "payload": {"consumer": ["echoing"]}}
        routes = self._routing()["routes"]
        self._apply(routes=[*routes, {"name": "results", "match": echoed, "to": ["outcomes"]}])
        yield
        self._apply(routes=routes)

    def send(self, name, payload=None):
        detail = event(f"to.{name}", payload)
        self.stack.put(detail)
        return detail

    def delivery(self, detail, name):
        return self._aws.deliveries.get(_key(detail, name))

    def ended(self, detail, name):
        return self._all_ended([detail], name)[0]

    def states(self, details, name):
        return Counter(each.state for each in self._all_ended(details, name))

    def event_ids(self, name, **query):
        """From n8n's own records."""
        found = self.n8n.executions(self.ids[name], includeData="true", **query)
        calls = (each["data"]["resultData"]["runData"]["Webhook"][0]["data"]["main"][0][0] for each in found)
        return [call["json"]["body"]["id"] for call in calls]

    def wait_for_call(self, detail, name):
        wait_until(lambda: getattr(self.delivery(detail, name), "delivered_at", None), "the call", PATIENCE)

    def is_held(self, name):
        return self._aws.gates.get(name, fresh=True).holds

    def have_just_started(self, names):
        """Each has an execution with at least half of its two seconds to go."""
        running = [self.n8n.executions(self.ids[name], status="running") for name in names]
        since = time.time() - 1
        return all(any(_started_at(each) > since for each in its) for its in running)

    def listed(self, name):
        return next(each for each in self.stack.cli_json("n8n", "list") if each["name"] == name)

    def _all_ended(self, details, name):
        keys, ended = [_key(each, name) for each in details], {}

        def look():
            found = self._aws.deliveries.get_many([key for key in keys if key not in ended][:100])
            ended.update({key: each for key, each in found.items() if not each.is_open})
            return len(ended) == len(keys)

        wait_until(look, f"the deliveries to {name} to end", PATIENCE)
        return [ended[key] for key in keys]

    def _apply(self, **sections):
        self.stack.write_config(**sections)
        self.stack.cli("apply")

    def _fill_n8n(self):
        n8n = self.n8n
        n8n.add_credential("crypto", "factbus signing key", hmacSecret=_SIGNING_KEY)
        n8n.add_credential("httpBearerAuth", "factbus ingress", token="ingress-token")
        guard = n8n.add_credential("httpHeaderAuth", "token", name="X-Token", value="the-token")
        made = {name: workflow(name, *nodes) for name, nodes in (FLEET | CASES | _OTHERS).items() if nodes}
        made["wrong-auth"]["nodes"][0] = made["wrong-auth"]["nodes"][0] | {"credentials": guard}
        made["forgetful"]["settings"] = {"saveDataSuccessExecution": "none"}
        made |= {f"factbus-{name}": shipped_workflow(name) for name in ("receiver", "publisher", "shadow")}
        made["wrong-key"] = shipped_workflow("receiver", {"Webhook": {"path": "wrong-key"}}) | {
            "name": "wrong-key"
        }
        for name, each in made.items():
            self.ids[name] = n8n.add(
                each, publish=name not in ("unpublished", "ticking", "factbus-publisher")
            )

    def _point_publisher_at(self, url):
        path = f"workflows/{self.ids['factbus-publisher']}"
        self.n8n.api("PUT", path, self.n8n.writable(shipped_workflow("publisher", {"Publish": {"url": url}})))
        self.n8n.api("POST", f"{path}/activate", {})

    def _registry(self, receiver):
        """The imported one, with a user's edits and mistakes."""
        consumers = yaml.safe_load((self._folder / "workflow-registry.yaml").read_text())["consumers"]
        edits = {
            "early-custom-body": {"responds_early": False},
            "slower-than-timeout": {"timeout_seconds": 5},
            "wrong-auth": {"auth": _AUTH},
            "wrong-prefix": {"url": f"{self.n8n.url}/hook/wrong-prefix"},
            "test-url": {"url": f"{self.n8n.url}/webhook-test/test-url"},
            "wrong-key": {"signing_secret": "signing-key"},
            "echoing": {"auth": _AUTH, "privileged": True},
            "reporting": {"reports_back": True},
            "migrating": {"mode": "shadow"},
            "burst": {"url": f"{receiver.url}/webhook/burst", "workflow_id": None, "max_in_flight": 6},
            "by-worker": {"via": "worker"},
        }
        for name, fields in edits.items():
            consumers[name] |= fields
        for name in ("unpublished", "wrong-method"):
            consumers[f"keyless-{name}"] = {"type": "n8n", "path": name, "api_key_secret": None}
        return consumers | {"outcomes": {"type": "webhook", "url": f"{receiver.url}/outcomes"}}

    def _routing(self):
        """From the stubs that the import printed, each with a type of its workflow's name."""
        routes = [yaml.safe_load(each["route"])[0] for each in self.imported if each["route"]]
        for route in routes:
            [name] = route["to"]
            route["match"]["events"] = ["to.restarts" if name in RESTARTED else f"to.{name}"]
            route |= {"scrub": ["secret"]} if name == "echoing" else {}
            # Each of three restarts may cost one delivery an attempt.
            route["retry"] = {"attempts": 4 if name in RESTARTED else 2, "backoff_seconds": 0.5}
        types = {route["match"]["events"][0].removeprefix("to.") for route in routes}
        routes.append({"name": "published", "match": {"events": ["external.*"]}, "to": ["outcomes"]})
        any_object = {"schemas": {1: {"type": "object"}}}
        taxonomy = {
            "to": {"types": dict.fromkeys(types, any_object)},
            "external": {"types": {"notification": any_object}},
        }
        return {"routes": routes, "taxonomy": taxonomy}


def _started_at(execution):
    return datetime.fromisoformat(execution["startedAt"]).timestamp()


def _key(detail, name):
    return DeliveryKey(fact_key(detail["source"], detail["id"]), name)
