import pytest

from tests.n8n.fake_n8n import API_KEY, FakeN8n
from tests.support.in_process import in_process


@pytest.fixture
def n8n():
    with FakeN8n() as running:
        yield running


@pytest.fixture
def bus(moto_endpoints, tmp_path, n8n):
    with in_process(tmp_path / "config", n8n) as running:
        n8n.clock = running.clock
        running.stack.secrets.put("api-key", API_KEY, overwrite=True)
        yield running


@pytest.fixture
def flow(bus, n8n):
    """Deploys the consumer `flow`, which gets test.ping with two attempts."""

    def deploy(*, routes=(), consumers=None, **fields):
        retry = {"attempts": 2, "backoff_seconds": 1}
        bus.deploy(
            consumers={"flow": {"type": "n8n", "path": "flow", **fields}, **(consumers or {})},
            routes=[
                {"name": "pings", "match": {"events": ["test.ping"]}, "to": ["flow"], "retry": retry},
                *routes,
            ],
            settings={"n8n": {"base_url": n8n.url, "api_key_secret": "api-key"}},
        )
        bus.restart_functions()

    return deploy
