"""The real use cases from ingest to the dead-letter queue, in this process."""

import pytest

from tests.support.in_process import in_process


@pytest.fixture
def bus(moto_endpoints, tmp_path, receiver):
    """Runs the config in tests/e2e/config. `bus.deploy(...)` changes it."""
    with in_process(tmp_path / "config", receiver) as running:
        yield running
