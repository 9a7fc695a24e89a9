"""The real server on loopback, in front of the in-process stack."""

import pytest

from factbus.dashboard.server import serving
from tests.pipeline.conftest import bus
from tests.support.api_client import ApiClient
from tests.support.deployed import event

__all__ = ["bus"]


@pytest.fixture
def api(bus):
    with serving(bus.new_stack(), 0) as url:
        yield ApiClient(url)


@pytest.fixture
def doom(bus):
    """Makes a dead letter of each event, one after another, and then mends their consumer."""

    def doom(*details):
        bus.receiver.answer("/failing", 500)
        for detail in details:
            bus.put(detail)
            bus.run(2)
        bus.receiver.answer("/failing", 200)
        return [str(bus.key(detail, "failing")) for detail in details]

    return doom


@pytest.fixture
def letter(doom):
    return doom(event("test.doomed"))[0]
