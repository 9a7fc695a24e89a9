"""The API's function behind its gateway, with its own IAM role."""

import pytest

from tests.support.api_client import GatewayClient
from tests.support.deployed import event
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def api(stack):
    return GatewayClient(stack)


def test_every_resource_answers(api):
    assert "alpha" in [each["name"] for each in api.get("health")["consumers"]]
    assert "fan-out" in [each["name"] for each in api.get("registry")["routes"]]
    assert "/api/health" in api.get("openapi.json")["paths"]
    assert isinstance(api.get("incidents")["incidents"], list)
    assert "no such route" in api.get("nope", expect=404)["error"]
    assert api.post("consumers/alpha/resume") == {"name": "alpha", "paused": False}


def test_a_large_dead_letter_is_found_read_and_replayed(stack, receiver, api):
    receiver.answer("/failing", 500)
    detail = event("test.doomed", {"text": "x" * 300_000, "n": 2**63 - 1})
    detail["id"] += ",a/b?c=d é"  # a gateway joins repeated parameters with commas
    stack.put(detail)

    def found():
        letters = api.get("dead-letters", consumer="failing")["dead_letters"]
        return next((each for each in letters if each["event_id"] == detail["id"]), None)

    path = f"dead-letters/{wait_until(found, 'the dead letter')['id']}"
    letter = api.get(path)
    assert letter["event"]["payload"] == detail["payload"]
    assert api.get("event", source="tests", id=detail["id"])["event"]["payload"] == detail["payload"]
    assert detail["id"] in [each["event_id"] for each in api.get("events", type="test.doomed")["events"]]

    receiver.answer("/failing", 200)
    assert api.post("dead-letters/replay", ids=[letter["id"]])["results"][0]["outcome"] == "retrying"
    wait_until(lambda: api.get(path, event="false")["status"] == "replayed", "the replay")
    assert api.get("traces", id=detail["id"])["events"][0]["deliveries"][0]["state"] == "completed"
