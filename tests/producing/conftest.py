import os
from pathlib import Path

import pytest

from factbus.config.loader import load_config
from factbus.domain.schemas import Schemas
from tests.producing.fake_bus import FakeBus
from tests.producing.processes import kill_senders


@pytest.fixture(autouse=True)
def spool_root(tmp_path, monkeypatch):
    """A spool and AWS files of the test's own."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_SECRET_ACCESS_KEY": "not-a-real-secret",
        "AWS_CONFIG_FILE": tmp_path / "aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": tmp_path / "aws-credentials",
        "FACTBUS_SPOOL": tmp_path / "spool",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    yield tmp_path / "spool"
    kill_senders(tmp_path / "spool")


@pytest.fixture
def bus(monkeypatch):
    bus = FakeBus()
    monkeypatch.setenv("AWS_ENDPOINT_URL", bus.url)
    yield bus
    bus.close()


@pytest.fixture(scope="session")
def starter_schemas():
    return Schemas(load_config(Path(__file__).parents[2] / "config"))
