"""The `n8n:` block, and what `factbus check` says of n8n consumers."""

import pytest

from factbus.config import check_folder
from factbus.domain.config import Config
from tests.support.deployed import write_config

BLOCK = {
    "base_url": "https://example.com/n8n/",
    "api_key_secret": "key",
    "auth": {"header": "X", "secret": "s"},
}


@pytest.fixture
def check(tmp_path):
    def checked(block=BLOCK, routed=True, **fields):
        routes = [{"name": "all", "match": {"events": ["test.*"]}, "to": ["flow"]}] * routed
        consumers = {"flow": {"type": "n8n", **fields}}
        return check_folder(
            write_config(tmp_path, "", consumers=consumers, routes=routes, settings={"n8n": block})
        )

    return checked


def test_one_block_gives_the_defaults_and_an_entry_overrides_them(check):
    config = check(BLOCK | {"via": "worker"}, path="/team/my hook", auth=None).config
    flow = config.consumers["flow"]
    assert (flow.url, flow.webhook_path) == ("https://example.com/n8n/webhook/team/my%20hook", "team/my hook")
    assert (flow.pulled, flow.secret_names) == (True, ("signing-key", "key"))
    assert Config.model_validate_json(config.to_json()).consumers == config.consumers


@pytest.mark.parametrize(
    "base", ["https://other.example.com", "https://example.com/n8n-staging", "http://webhook"]
)
def test_another_n8n_never_gets_the_api_key(check, base):
    report = check(url=f"{base}/webhook/webhook/flow")
    flow = report.config.consumers["flow"]
    assert (flow.api_key_secret, flow.instance_url, flow.webhook_path) == (None, base, "webhook/flow")
    assert "API key is not used" in report.warnings[0].message
    assert check(url=f"{base}/webhook/flow", api_key_secret=None).warnings == ()


@pytest.mark.parametrize(
    ("block", "fields", "told"),
    [
        (BLOCK, {}, "url: is required"),
        ({}, {"path": "flow"}, "set `base_url`"),
        (BLOCK, {"path": "https://example.com/webhook/flow"}, "more than a path"),
        (BLOCK, {"path": "a", "url": "https://example.com/n8n/webhook/b"}, "keep one"),
        ({"base_url": "https://example.com/api/v1"}, {"path": "flow"}, "end it before"),
        ({"base_url": "localhost:5678"}, {"path": "flow"}, "base_url: is not an HTTP URL"),
        ({"base_url": "http://me:pw@localhost"}, {"path": "flow"}, "base_url: holds credentials"),
        ({}, {"base_url": "localhost:5678", "path": "flow"}, "base_url: is not an HTTP URL"),
        (BLOCK, {"url": "https://example.com/n8n/webhook/a b"}, "url: is not an HTTP URL"),
        (BLOCK, {"trigger": "schedule", "workflow_id": "w1"}, "takes no deliveries"),
    ],
)
def test_a_mistake_is_an_error_that_says_what_to_do(check, block, fields, told):
    [error] = check(block, **fields).errors
    assert told in str(error)


def test_a_watched_workflow_needs_no_route_url_or_signing_key(check):
    report = check(routed=False, trigger="schedule", workflow_id="w1")
    assert (report.warnings, report.config.consumers["flow"].secret_names) == ((), ("key",))


@pytest.mark.parametrize(
    "host", ["localhost:5678", "127.0.0.1", "[::1]", "192.168.1.5", "n8n:5678", "nas.local"]
)
def test_check_says_when_a_cloud_relay_could_not_reach_n8n(check, monkeypatch, host):
    block = {"base_url": f"http://{host}"}
    assert check(block, path="flow").warnings == ()  # the environment points at an emulator
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    [warning] = check(block, path="flow").warnings
    assert "cloud deploy" in warning.message and "via: worker" in warning.suggestion
    assert check(block | {"via": "worker"}, path="flow").warnings == check(path="flow").warnings == ()
