"""Fixtures for tests that go through a deployed stack. Prefer the shared `stack`: a deploy takes a while."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.deployed import deployed, write_config
from tests.support.receiver import Receiver


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.e2e)


@pytest.fixture(scope="session")
def receiver():
    """Functions that run elsewhere reach it at FACTBUS_TEST_RECEIVER_URL, which leads to ..._LISTEN."""
    host, _, port = os.environ.get("FACTBUS_TEST_LISTEN", "127.0.0.1:0").rpartition(":")
    with Receiver(host, int(port), os.environ.get("FACTBUS_TEST_RECEIVER_URL")) as running:
        yield running


@pytest.fixture(autouse=True)
def _answers_last_one_test(receiver):
    yield
    receiver.reset_answers()


@pytest.fixture(scope="session")
def stack(receiver, tmp_path_factory):
    """The config in tests/e2e/config, shared by all modules. Use new event ids, and leave it as found."""
    with _deploy(receiver, tmp_path_factory) as running:
        yield running


@pytest.fixture(scope="module")
def deploy_stack(receiver, tmp_path_factory):
    """Deploys a stack that lasts for the module. It takes the `base` and sections of `write_config`."""
    with ExitStack() as stacks:
        yield lambda **config: stacks.enter_context(_deploy(receiver, tmp_path_factory, **config))


def _deploy(receiver, tmp_path_factory, **config):
    home = tmp_path_factory.mktemp("stack")
    return deployed(write_config(home / "config", receiver.url, **config), home / "state", receiver)
