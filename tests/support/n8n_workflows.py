"""Small n8n workflows, as n8n's API takes and gives them."""

import json
from itertools import pairwise
from uuid import uuid4

from factbus.domain.n8n_needs import EXECUTION_ID_RESPONSE
from factbus.n8n.templates import FOLDER


def node(kind, version=1, name=None, **parameters):
    return {
        "name": name or kind,
        "type": f"n8n-nodes-base.{kind}",
        "typeVersion": version,
        "position": [0, 0],
        "parameters": parameters,
    }


def webhook(path, mode="lastNode", method="POST", options=None, **parameters):
    fields = {"path": path, "httpMethod": method, "responseMode": mode, "options": options or {}}
    return node("webhook", 2.1, "Webhook", **fields, **parameters) | {"webhookId": str(uuid4())}


def acknowledging(path):
    return webhook(path, "onReceived", options={"responseData": f"={EXECUTION_ID_RESPONSE}"})


def failing():
    return node("stopAndError", name="Break", errorMessage="broken on purpose")


def waiting(seconds):
    return node("wait", 1.1, amount=seconds, unit="seconds")


def dropping():
    """Passes no item on."""
    return node("limit", maxItems=0)


def responding(body='{"ok": true}'):
    return node("respondToWebhook", 1.4, respondWith="json", responseBody=body)


def workflow(name, *nodes, **fields):
    """Its nodes run one after another."""
    links = {
        a["name"]: {"main": [[{"node": b["name"], "type": "main", "index": 0}]]} for a, b in pairwise(nodes)
    }
    return {"name": name, "nodes": list(nodes), "connections": links, "settings": {}, **fields}


def shipped_workflow(name, changes=None):
    """`changes` maps a node's name to new parameters."""
    found = json.loads((FOLDER / f"{name}.json").read_text())
    for each in found["nodes"]:
        each["parameters"] |= (changes or {}).get(each["name"], {})
    return found
