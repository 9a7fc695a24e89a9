"""What the API tells."""

import json
from decimal import Decimal

import jsonschema_rs
import pytest

from factbus.api.access import HEALTH_PATHS
from factbus.aws.stack import Stack
from factbus.ingest.intake import Intake
from tests.support import scripted_run
from tests.support.deployed import event
from tests.support.fake_aws import aws_error
from tests.support.in_process import MANIFEST


def test_the_scripted_run_gives_its_exact_figures_in_the_shape_that_openapi_promises(bus, api):
    bus.deploy(**scripted_run.SECTIONS)
    scripted_run.play(bus)
    health, document = api.get("health"), api.get("openapi.json")
    assert scripted_run.figures_of(health) == scripted_run.EXPECTED
    schema = document["paths"]["/api/health"]["get"]["responses"]["200"]["content"]["application/json"]
    validator = jsonschema_rs.validator_for(schema["schema"] | {"components": document["components"]})
    validator.validate(health)
    assert not validator.is_valid(health | {"consumers": [{}]})


def test_openapi_lists_every_resource_with_the_policy_that_it_needs(api):
    paths = api.get("openapi.json")["paths"]
    tags = {path: [each["tags"] for each in operations.values()] for path, operations in paths.items()}
    assert {path for path in tags if tags[path] == [["health policy"]]} == set(HEALTH_PATHS)
    for resource in ("events", "traces", "incidents", "dead-letters/{id}", "dead-letters/replay"):
        assert tags[f"/api/{resource}"] == [["operator policy"]]


def test_the_health_policy_opens_no_event_text_and_no_url(bus, api, doom):
    doom(event("test.doomed", {"note": "needle"}, id="needle-id", source="needle-source"))
    bus.put(event("incident.observed", {"incident": "needle", "severity": 3}), event("needle.undeclared"))
    bus.run()
    for path in HEALTH_PATHS:
        answer = api.request("GET", path)
        assert answer.status == 200
        assert "needle" not in answer.text
        assert bus.receiver.url not in answer.text


def test_the_registry_says_which_types_each_route_covers(api):
    registry = api.get("registry")
    routes = {route["name"]: route for route in registry["routes"]}
    assert (routes["security"]["types"], routes["security"]["to"]) == (["security.finding"], ["trusted"])
    assert routes["critical"]["filter"] == {"payload": {"severity": ["critical"]}}
    assert {"name": "test.graded", "versions": [1, 2]}.items() <= next(
        each for each in registry["types"] if each["name"] == "test.graded"
    ).items()


def test_pages_of_events_miss_and_repeat_none_even_within_one_millisecond(bus, api):
    details, start = [event("test.unrouted") for _ in range(9)], round(bus.clock())
    for at in range(3):
        bus.put(*details[3 * at : 3 * at + 3])
        bus.pass_time(3)
        stopped = Stack(bus.clients, MANIFEST, lambda at=at: start + at / 1000)
        Intake(stopped).handle(
            stopped.queues.receive(bus.names.intake("catch-all"), hide_for=600), start + 30
        )
    pages = [api.get("events", limit=2)]
    while pages[-1]["cursor"]:
        pages.append(api.get("events", limit=2, cursor=pages[-1]["cursor"]))
    ids = [{each["event_id"] for each in page["events"]} for page in pages]
    assert ids == [{each["id"] for each in details[at : at + 3]} for at in (6, 3, 0)]


def test_events_are_found_by_glob_and_time_and_carry_no_payload(bus, api):
    bus.put(event("security.finding"))
    bus.run(3)
    bus.pass_time(7200)
    bus.put(wanted := event("security.finding", {"secret": "needle"}), event("test.ping"))
    bus.run(3)
    [found] = api.get("events", type="security.*", since="1h")["events"]
    assert (found["event_id"], found["consumers"]) == (wanted["id"], ["trusted"])
    assert "needle" not in str(found)
    assert len(api.get("events", type="security.*")["events"]) == 2


def test_a_payloads_numbers_come_back_exact(bus, api):
    detail = event("test.doomed", {"n": "NUMBERS"}, id="a/b?c=d&é #1")
    text = json.dumps(detail).replace('"NUMBERS"', "[0.1234567890123456789012, 9007199254740993]")
    bus.receiver.answer("/failing", 500)
    bus.put_text("tests", "test.doomed", text)
    bus.run(5)
    exact = {"n": [Decimal("0.1234567890123456789012"), 9007199254740993]}
    assert api.get("event", source="tests", id=detail["id"])["event"]["payload"] == exact
    assert api.get(f"dead-letters/{bus.key(detail, 'failing')}")["event"]["payload"] == exact


def test_a_trace_shows_each_attempt(api, letter):
    [node] = api.get("traces", id=letter)["events"]
    assert [step["what"] for step in node["deliveries"][0]["steps"]] == ["failed", "failed"]


def test_incidents_are_listed_and_shown(bus, api):
    for name in ("disk/db-2", "latency"):
        bus.put(event("incident.observed", {"incident": name, "severity": 3}))
        bus.run(3)
    page = api.get("incidents", state="open", limit=1)
    assert ([each["incident"] for each in page["incidents"]], page["truncated"]) == (["latency"], True)
    assert api.get("incident", name="disk/db-2")["timeline"][0]["what"] == "observed"


def test_bad_requests_are_told_the_cause(api):
    for path, query, status, cause in [
        ("dead-letters", {"consumr": "alpha"}, 422, "no parameter 'consumr'"),
        ("dead-letters", {"consumer": ""}, 422, "query.consumer"),
        ("dead-letters", {"kind": "lost"}, 422, "'exhausted'"),
        ("dead-letters", {"cursor": "x"}, 422, "no cursor"),
        ("dead-letters/nope", {}, 404, "no dead letter 'nope'"),
        ("events", {"since": "yesterday"}, 422, "is no time"),
        ("events", {"limit": 501}, 422, "500"),
        ("events", {"cursor": "nan"}, 422, "no cursor"),
        ("event", {"source": "tests", "id": "nope"}, 404, "no fact"),
        ("traces", {}, 422, "query.id"),
        ("traces", {"id": "nope"}, 404, "nothing is recorded"),
        ("incident", {"name": "nope"}, 404, "no incident"),
        ("nope", {"a": "b"}, 404, "no such route"),
    ]:
        assert cause in api.get(path, expect=status, **query)["error"]


@pytest.mark.parametrize(
    ("fault", "status", "told"),
    [(aws_error("ExpiredTokenException"), 503, "ExpiredToken"), (KeyError("needle"), 500, "KeyError")],
)
def test_a_failure_behind_the_api_is_named(bus, api, fault, status, told):
    bus.dynamodb.fail("get_item", fault)
    error = api.get("registry", expect=status)["error"]
    assert told in error
    assert "needle" not in error
