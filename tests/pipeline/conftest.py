"""The real use cases from ingest to the dead-letter queue, in this process."""

import pytest

from tests.support.in_process import in_process
from tests.support.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def bus(moto_endpoints, tmp_path, receiver):
    """Runs the config in tests/e2e/config. `bus.deploy(...)` changes it."""
    with in_process(tmp_path / "config", receiver) as running:
        yield running
