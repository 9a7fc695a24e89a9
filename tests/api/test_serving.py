"""The server on loopback, which holds the user's credentials, and the answer to the gateway."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from factbus.api.app import answer_gateway, create_api
from factbus.dashboard.server import serving
from factbus.domain.payload_ref import upload_key
from factbus.errors import FactbusError
from tests.support.api_client import ApiClient
from tests.support.deployed import event
from tests.support.in_process import MANIFEST

JSON = {"Content-Type": "application/json"}


def test_a_rebound_name_is_refused_and_a_tunnel_is_not(api):
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example:80", "localhost:1@example"):
        for path in ("/", "/api/registry"):
            assert api.request("GET", path, headers={"Host": host}).status == 403
    for host in ("localhost:9000", "127.0.0.1", "[::1]:9000"):
        assert api.request("GET", "/api/registry", headers={"Host": host}).status == 200


def test_another_site_cannot_discard_a_letter(api, letter):
    def discard(headers):
        return api.request("POST", "/api/dead-letters/discard", json.dumps({"ids": [letter]}), headers).status

    for headers in (
        JSON | {"Origin": "https://elsewhere.example"},
        JSON | {"Origin": "http://127.0.0.1:1"},
        JSON | {"Origin": "null"},
        JSON | {"Sec-Fetch-Site": "same-site"},
        {"Content-Type": "text/plain"},
        {},
    ):
        assert discard(headers) == 403
    assert api.get(f"dead-letters/{letter}")["status"] == "pending"
    assert discard(JSON | {"Origin": api.url, "Sec-Fetch-Site": "same-origin"}) == 200


def test_a_link_from_another_site_opens_a_page_but_not_the_api(api):
    linked = {"Sec-Fetch-Site": "cross-site"}
    assert "<title>factbus" in api.request("GET", "/workflows/alpha", headers=linked).text
    assert api.request("GET", "/api/registry", headers=linked).status == 403


def test_every_answer_has_the_strict_policy_and_only_the_pages_files_are_served(api):
    for path, status in {"/": 200, "/api/registry": 200, "/static/%2e%2e%2fguard.py": 404}.items():
        answer = api.request("GET", path)
        policy = answer.headers["Content-Security-Policy"]
        assert answer.status == status
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


def test_a_slow_request_holds_up_no_other(bus, api):
    bus.put(large := event("test.unrouted", {"text": "x" * 300_000}))
    bus.run(3)
    stuck, released = threading.Event(), threading.Event()
    bus.clients["s3"].fail("get_object", lambda call: stuck.set() or (released.wait(30) and call()))
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(api.get, "event", source="tests", id=large["id"])
        assert stuck.wait(30)
        assert len(api.get("events")["events"]) == 1
        assert not slow.done()
        released.set()
        assert slow.result()["event"]["payload"] == large["payload"]


def test_several_dashboards_run_at_once_unless_a_port_is_insisted_on(bus):
    with serving(bus.stack) as first, serving(bus.stack) as second:
        assert first != second
        assert ApiClient(second).get("registry")["stage"] == "dev"
        with pytest.raises(FactbusError, match="cannot listen"), serving(bus.stack, urlsplit(second).port):
            pass
    socket.create_server(("127.0.0.1", urlsplit(second).port)).close()


def test_an_answer_too_large_for_lambda_says_where_to_read_it(bus):
    large, payload = event("test.unrouted"), json.dumps({"text": "x" * 7_000_000}).encode()
    key = upload_key("tests", "test.unrouted", payload)
    bus.clients["s3"].put_object(Bucket=MANIFEST.bucket, Key=key, Body=payload)
    del large["payload"]
    bus.put(large | {"$ref": f"s3://{MANIFEST.bucket}/{key}"})
    bus.run(3)
    request = {
        "version": "2.0",
        "rawPath": "/api/event",
        "rawQueryString": f"source=tests&id={large['id']}",
        "queryStringParameters": {"source": "tests", "id": large["id"]},
        "headers": {},
        "requestContext": {"stage": "$default", "http": {"method": "GET"}},
    }
    answer = answer_gateway(create_api(bus.stack), request, None)
    assert answer["statusCode"] == 413
    assert "factbus dashboard" in json.loads(answer["body"])["error"]
