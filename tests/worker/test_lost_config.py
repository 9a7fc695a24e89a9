"""The live config's object has been deleted from the bucket."""

import pytest

from factbus.errors import FactbusError
from factbus.operations.apply import apply_config
from factbus.worker.duties import find_duties
from tests.support.fake_aws import aws_error

ROUTES = [{"name": "r", "match": {"events": "test.*"}, "to": "hook"}]


def via_worker(receiver, path):
    return {"hook": {"type": "webhook", "url": f"{receiver.url}/{path}", "via": "worker"}}


@pytest.fixture(autouse=True)
def deployed(bus, receiver):
    bus.deploy(consumers=via_worker(receiver, "old"), routes=ROUTES)


def deny_reads(bus):
    """As S3 answers a role that may not list the bucket."""
    bus.clients["s3"].fail("get_object", *[aws_error("AccessDenied")] * 5)


def test_a_new_worker_names_the_cause_and_the_cure(bus):
    deny_reads(bus)
    with pytest.raises(
        FactbusError, match=r"config s3://payloads/config/\w+ has been deleted.*factbus apply"
    ):
        find_duties(bus.new_stack(), bus.folder, bus.config())


def test_a_running_worker_keeps_the_config_that_it_has(bus, receiver):
    [duty] = find_duties(bus.new_stack(), bus.folder, bus.config())
    bus.apply(consumers=via_worker(receiver, "new"))
    bus.pass_time(3)
    deny_reads(bus)
    assert duty.current()[0].url == f"{receiver.url}/old"


@pytest.mark.parametrize("applied", [False, True])
def test_apply_stores_it_again(bus, receiver, applied):
    if applied:
        bus.apply(consumers=via_worker(receiver, "new"))
    pointer = bus.stack.live_config.pointer()
    for key in (pointer.live, *([] if applied else [pointer.fallback])):
        bus.clients["s3"].delete_object(Bucket=bus.stack.blobs.bucket, Key=key)
    apply_config(bus.new_stack(), bus.config())
    live = bus.new_stack().live_config.get()
    assert (live.key, live.config) == (pointer.live, bus.config())
