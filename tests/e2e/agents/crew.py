"""The agents of test_agents.py. Each tells the test's receiver what it was given, and waits."""

import hashlib
import json
import os
import urllib.request

from factbus import Publisher


def _tell(path, body):
    request = urllib.request.Request(os.environ["RECEIVER"] + path, json.dumps(body).encode())
    urllib.request.urlopen(request, timeout=100).close()


def scout(event):
    text = event.payload.get("text", "")
    digest = hashlib.sha256(text.encode()).hexdigest()
    _tell("/scout", {"id": event.id, "keys": sorted(event.payload), "sha256": digest})
    return {"length": len(text)}


async def scribe(cloudevent):
    """Passes each message on to the scout."""
    _tell("/scribe", {**cloudevent, "in_lambda": "AWS_LAMBDA_FUNCTION_NAME" in os.environ})
    Publisher("scribe").send("scout", cloudevent["data"], id=f"re-{cloudevent['id']}")
