"""No test reaches AWS by accident: the credentials are dummies, and the endpoint is a closed port."""

import atexit
import gc
import os
import socket

import pytest

from tests.support.receiver import Receiver

gc.set_threshold(20_000)  # at the default, the collector keeps walking the objects of CDK and moto

# Bound and never listening, so it refuses connections and nothing else can take the port.
_closed = socket.socket()
_closed.bind(("127.0.0.1", 0))
atexit.register(_closed.close)

SAFE_ENV = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{_closed.getsockname()[1]}",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "CDK_DISABLE_CLI_TELEMETRY": "true",
    "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION": "20",
}

if os.environ.get("FACTBUS_TEST_ENDPOINT") != "aws":  # `make e2e-aws` asks for the user's account
    for name in list(os.environ):
        if name.startswith(("AWS_", "FACTBUS_")) and not name.startswith("FACTBUS_TEST_"):
            del os.environ[name]
    os.environ.update(SAFE_ENV)


@pytest.fixture
def moto_endpoints(monkeypatch):
    """moto intercepts calls only to AWS's own host names. Use this together with `mock_aws`."""
    monkeypatch.delenv("AWS_ENDPOINT_URL")


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running
