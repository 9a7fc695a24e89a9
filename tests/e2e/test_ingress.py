"""Ordinary HTTP clients, and a real Alertmanager, against the deployed ingress URL."""

import hmac
import json
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import pytest
import urllib3
import yaml

from factbus.aws.stack import Stack
from factbus.local.emulator import claim_port
from factbus.operations.doctor import Exam
from factbus.operations.doctor.checks import ingress as doctor
from factbus.shipped import shipped
from tests.support.deployed import event
from tests.support.programs import program
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

SOURCES = {
    "ci": {"type": "factbus", "events": ["agent.*"]},
    "github": {"type": "github"},
    "alerts": {"type": "alertmanager"},
    "done": {"type": "reports", "consumers": ["job"]},
}


@pytest.fixture(scope="module")
def stack(deploy_stack):
    sources = {name: {**each, "secret": name} for name, each in SOURCES.items()}
    running = deploy_stack(
        base=shipped("config"),
        routes=[
            {
                "name": "inbox",
                "match": {"events": ["agent.complete", "git.*", "incident.observed"]},
                "to": "inbox",
            },
            {"name": "jobs", "match": {"events": ["agent.dispatch"]}, "to": "job"},
        ],
        consumers={
            "inbox": {"type": "webhook", "url": "${RECEIVER_URL}/inbox"},
            "job": {"type": "webhook", "url": "${RECEIVER_URL}/job", "reports_back": True},
        },
        settings={"ingress": sources | {"unset": {"type": "github", "secret": "unset"}}},
    )
    running.adapters = Stack(running.clients, running.manifest)
    for name in SOURCES:
        running.adapters.secrets.put(name, f"token-of-{name}", overwrite=True)
    running.urls = {each["name"]: each["url"] for each in running.cli_json("ingress")}
    return running


def post(stack, name, body, token=None):
    headers = {"Authorization": f"Bearer {token or f'token-of-{name}'}"}
    return urllib3.request("POST", stack.urls[name], json=body, headers=headers, timeout=60, retries=False)


def test_an_event_too_large_for_the_bus_gets_in_only_with_its_secret(stack, receiver):
    sent = event("agent.complete", {"notes": "zoë " * 500_000}, source="ci")
    assert post(stack, "ci", sent, token="wrong").status == 401
    assert post(stack, "ci", sent).status == 202
    assert receiver.wait_for("/inbox", id=sent["id"])[0].json["payload"] == sent["payload"]
    assert "token-of" not in stack.logs("ingress") and "zoë" not in stack.logs("ingress")


def test_a_signed_form_from_github_becomes_a_git_event(stack, receiver):
    body = urlencode(
        {"payload": json.dumps({"ref": "zoë", "ref_type": "branch"}, ensure_ascii=False)}
    ).encode()
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "X-GitHub-Event": "create",
        "X-GitHub-Delivery": "delivery-1",
        "X-Hub-Signature-256": "sha256=" + hmac.new(b"token-of-github", body, "sha256").hexdigest(),
    }
    url = stack.cli("ingress", "github").stdout.strip()
    assert urllib3.request("POST", url, body=body, headers=headers, timeout=60).status == 202
    assert receiver.wait_for("/inbox", id="delivery-1")[0].json["payload"] == {"branch": "zoë"}


def test_a_consumer_reports_that_it_is_done(stack, receiver):
    receiver.answer("/job", 202)
    stack.put(event("agent.dispatch"))
    key = receiver.wait_for("/job")[0].headers["webhook-id"]
    answer = post(stack, "done", {"delivery": key, "status": "completed"})
    assert (answer.status, answer.json()) == (200, {"delivery": key, "state": "completed"})
    assert "AccessDenied" not in stack.logs("ingress")


def test_doctor_knocks_at_each_source_and_names_a_missing_secret(stack):
    found = list(doctor.check(Exam(stack.adapters, stack.adapters.live_config.get(), None, 60)))
    assert [each.level for each in found] == ["ok"] * len(SOURCES) + ["error"]
    assert "factbus secret generate unset" in found[-1].message


@contextmanager
def alertmanager(folder, url, token):
    """Yields its address. It sends every firing alert again each second."""
    path = program("prometheus-alertmanager")
    hook = {"url": url, "http_config": {"authorization": {"credentials": token}}}
    route = {"receiver": "factbus", "group_wait": "0s", "group_interval": "1s", "repeat_interval": "1s"}
    config = {"route": route, "receivers": [{"name": "factbus", "webhook_configs": [hook]}]}
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{claim_port(0)}"
    options = ["--config.file=alertmanager.yml", "--storage.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen([path, *options, "--cluster.listen-address="], cwd=folder) as process:
        try:
            wait_until(lambda: page(f"http://{address}/-/ready"), "Alertmanager to start")
            yield f"http://{address}"
        finally:
            process.terminate()


def page(url):
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", url, retries=False).data.decode()


def notifications(address, counter):
    name = f'alertmanager_notification_{counter}{{integration="webhook"}} '
    [line] = (each for each in page(f"{address}/metrics").splitlines() if each.startswith(name))
    return int(line.removeprefix(name))


def test_a_real_alertmanager_opens_an_incident_and_its_repeats_count_once(stack, tmp_path):
    with alertmanager(tmp_path, stack.urls["alerts"], "token-of-alerts") as address:
        alert = {"labels": {"alertname": "CheckoutDown", "severity": "critical"}}
        assert urllib3.request("POST", f"{address}/api/v2/alerts", json=[alert]).status == 200
        wait_until(lambda: notifications(address, "requests_total") >= 4, "the alert to be sent again")
        assert notifications(address, "requests_failed_total") == 0
    stack.wait_until_ingested()

    [incident] = stack.cli_json("incidents", "list")
    expected = {"incident": "CheckoutDown", "severity": 5, "observations": 1, "state": "open"}
    assert expected.items() <= incident.items()
    assert stack.cli_json("dlq", "list") == []
