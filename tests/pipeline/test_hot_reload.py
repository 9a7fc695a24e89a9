"""`apply` changes a running stack, within what its last deploy allows."""

import pytest
import yaml
from msgspec.structs import replace

from factbus.errors import FactbusError
from factbus.operations.apply import NeedsDeployError, commit, propose
from factbus.operations.consumers import pause
from tests.support.deployed import BASE_CONFIG, event

ROUTES = yaml.safe_load((BASE_CONFIG / "routing-rules.yaml").read_text())["routes"]
CONSUMERS = yaml.safe_load((BASE_CONFIG / "workflow-registry.yaml").read_text())["consumers"]
TAXONOMY = yaml.safe_load((BASE_CONFIG / "taxonomy.yaml").read_text())["categories"]


def single_to(consumer):
    return [{"name": "single", "match": {"events": "test.single"}, "to": consumer}]


def goes_to(bus):
    sent = event("test.single")
    bus.pass_time(5)
    bus.put(sent)
    bus.run()
    return [each.consumer for each in bus.fact(sent).decision.chosen]


def test_a_new_type_route_and_consumer_work_at_once_through_warm_caches(bus, receiver):
    goes_to(bus)
    plan = bus.apply(
        taxonomy=TAXONOMY | {"fresh": {"types": {"thing": {"schemas": {1: {}}}}}},
        routes=[*ROUTES, {"name": "fresh", "match": {"events": "fresh.*"}, "to": "newcomer"}],
        consumers=CONSUMERS | {"newcomer": {"type": "webhook", "url": "${RECEIVER_URL}/newcomer"}},
    )
    bus.put(event("fresh.thing"))
    bus.run()
    assert (len(receiver.calls("/newcomer")), bus.letters()) == (1, [])
    added = {change.subject for change in plan.changes}
    assert added == {"category fresh", "type fresh.thing", "route fresh", "consumer newcomer"}
    assert ["catch-all" in plan.waiting[0], "spare queue" in plan.waiting[1]] == [True, True]


def test_rollback_walks_back_as_far_as_the_deploy(bus):
    bus.apply(routes=single_to("beta"))
    bus.apply(routes=single_to("flaky"))
    seen = [goes_to(bus)]
    for _ in range(2):
        commit(bus.stack, propose(bus.stack, None))
        seen.append(goes_to(bus))
    assert seen == [["flaky"], ["beta"], ["alpha"]]
    with pytest.raises(FactbusError, match="nothing to roll back"):
        propose(bus.stack, None)


def test_a_deploy_supersedes_earlier_applies_for_good(bus):
    bus.apply(routes=single_to("beta"))
    bus.deploy(routes=single_to("flaky"))
    bus.deploy(routes=ROUTES)
    assert goes_to(bus) == ["alpha"]


def test_of_two_applies_at_once_the_second_is_refused(bus):
    late = propose(bus.stack, bus.config(routes=single_to("beta")))
    bus.apply(routes=single_to("flaky"))
    with pytest.raises(FactbusError, match="changed meanwhile"):
        commit(bus.stack, late)


@pytest.mark.parametrize("cold", [False, True])
def test_an_unreadable_config_leaves_the_last_good_one_running(bus, cold):
    bus.apply(routes=single_to("beta"))
    goes_to(bus)
    store = bus.stack.live_config
    pointer = store.pointer()
    store.point(pointer.applying(bus.stack.blobs.put("config/", b'{"routes": 7}'), 0), over=pointer)
    if cold:
        bus.restart_functions()
    assert goes_to(bus) == ["beta"]


def test_a_config_that_a_later_release_deployed_is_not_applied_over(bus):
    store = bus.stack.live_config
    pointer, later = store.pointer(), bus.stack.blobs.put("config/", b'{"new_section": {}}')
    store.point(replace(pointer, deployed=later), over=pointer)
    with pytest.raises(FactbusError, match="use the release of factbus that the stack runs"):
        bus.apply(routes=single_to("beta"))


def test_what_needs_a_deploy_is_refused_whole(bus):
    with pytest.raises(NeedsDeployError, match="alpha runs on a worker"):
        bus.apply(
            routes=single_to("beta"), consumers=CONSUMERS | {"alpha": CONSUMERS["alpha"] | {"via": "worker"}}
        )
    assert goes_to(bus) == ["alpha"]


def test_a_workflow_that_a_worker_only_watches_needs_no_queue_and_blocks_no_apply(bus):
    nightly = {"type": "n8n", "trigger": "schedule", "workflow_id": "w1", "via": "worker"}
    n8n = {"base_url": "https://n8n.example", "api_key_secret": "key"}
    bus.deploy(consumers=CONSUMERS | {"nightly": nightly}, settings={"n8n": n8n})
    bus.apply(routes=single_to("beta"))
    assert goes_to(bus) == ["beta"]


@pytest.mark.parametrize(
    ("cap", "waiting"), [(20, ()), (21, ("beta gets at most 20 calls at once until a deploy",))]
)
def test_a_cap_above_what_the_deployed_queue_can_reach_waits_for_a_deploy(bus, cap, waiting):
    plan = bus.apply(consumers=CONSUMERS | {"beta": CONSUMERS["beta"] | {"max_in_flight": cap}})
    assert plan.waiting == waiting


def test_editing_or_removing_a_schema_version_is_warned_of(bus):
    graded = {"schemas": {1: {"type": "object"}}}
    test = {"types": TAXONOMY["test"]["types"] | {"graded": graded}}
    plan = bus.apply(taxonomy=TAXONOMY | {"test": test})
    assert [each.partition(":")[0] for each in plan.warnings] == [
        "test.graded version 1 is edited",
        "test.graded version 2 is removed",
    ]


def test_a_repeat_of_a_fact_whose_type_was_removed_is_still_a_duplicate(bus):
    sent = event("test.unrouted")
    bus.put(sent)
    bus.run()
    types = {name: each for name, each in TAXONOMY["test"]["types"].items() if name != "unrouted"}
    bus.apply(taxonomy=TAXONOMY | {"test": {"types": types}})
    bus.run(3)
    bus.put(sent)
    bus.run(3)
    assert bus.letters() == []


@pytest.mark.parametrize(("how", "paused"), [("apply", False), ("apply", True), ("deploy", False)])
def test_a_removed_consumers_deliveries_become_dead_letters(bus, receiver, how, paused):
    if paused:
        pause(bus.stack, "alpha")
    bus.put(event("test.single"))
    bus.run() if paused else bus.ingest()
    getattr(bus, how)(routes=single_to("beta"), consumers={"beta": CONSUMERS["beta"]})
    bus.pass_time(5)
    bus.run(60, step=60, sweeping=True)
    assert [(each.consumer, "removed" in each.reason) for each in bus.letters()] == [("alpha", True)]
    assert receiver.calls("/alpha") == []
