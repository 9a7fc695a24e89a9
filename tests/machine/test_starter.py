"""The project that `factbus init` writes: its conductor's timeline, and its optional fields."""

import json

import pytest
import yaml

from factbus.config import load_config
from factbus.config.event_files import read_events
from factbus.config.starter import write_project
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.schemas import Schemas
from factbus.worker.desk import Desk
from factbus.worker.duties import find_duties
from tests.support.deployed import event
from tests.support.in_process import in_process
from tests.support.receiver import Answer, Receiver


@pytest.fixture
def project(tmp_path):
    write_project(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def starter(project, moto_endpoints, tmp_path):
    """Deploys its routes. Webhooks that succeed stand in for its n8n workflows."""

    def read(name):
        return yaml.safe_load((project / "config" / f"{name}.yaml").read_text())

    with Receiver() as receiver:
        receiver.answer("/done", Answer(body={"verdict": "approved"}))
        stand_in = {"type": "webhook", "url": f"{receiver.url}/done", "clearance": ["security"]}
        consumers = read("workflow-registry")["consumers"]
        sections = {
            "taxonomy": read("taxonomy")["categories"],
            "routes": read("routing-rules")["routes"],
            "consumers": {name: stand_in if it["type"] == "n8n" else it for name, it in consumers.items()},
            "settings": {"audit": read("settings")["audit"]},
        }
        with in_process(tmp_path / "deployed", receiver, **sections) as bus:
            yield bus


def work(bus, folder):
    [duty] = find_duties(bus.stack, folder, load_config(folder))
    desk = Desk(bus.stack, duty)
    for chain in desk.sort(bus.stack.queues.receive(bus.queue_of(duty.name), hide_for=30))[0]:
        desk.work_off(chain, lambda: True)
    bus.run()


def test_what_the_conductor_set_off_comes_back_into_its_timeline(starter, project):
    starter.put(sent := event("agent.complete", source="conductor"))
    starter.run()
    work(starter, project / "config")

    [entry] = json.loads((project / "conductor-state.json").read_text())["timeline"]
    assert (entry["consumer"], entry["result"]) == ("cost-tracking", {"verdict": "approved"})
    assert entry["correlation_id"] == sent["correlation_id"]
    assert list(starter.stack.deliveries.waiting("conductor")) == []


def test_without_a_conductor_nothing_waits_for_a_worker(starter, project):
    [sample] = read_events(project / "events" / "agent.fail.json")
    starter.put(sample.detail)
    starter.run()

    assert len(starter.receiver.calls("/done", type="fail")) == 3
    assert list(starter.stack.deliveries.waiting("conductor")) == []
    samples = (each for file in (project / "events").iterdir() for each in read_events(file))
    assert "conductor" not in {each.source for each in samples}


def test_a_conductor_that_is_routed_its_own_completions_comes_to_rest(starter, project):
    route = {"name": "all", "match": {"events": ["agent.*", "system.delivery_*"]}, "to": ["conductor"]}
    starter.apply(routes=[route])
    starter.restart_functions()
    starter.put(event("agent.complete"))
    starter.run()
    for _ in range(2):
        work(starter, project / "config")

    [entry] = json.loads((project / "conductor-state.json").read_text())["timeline"]
    assert entry["consumer"] == "conductor"
    assert list(starter.stack.deliveries.waiting("conductor")) == []


def test_a_field_takes_null_unless_it_is_required(project):
    config = load_config(project / "config")
    schemas = Schemas(config)
    for file in (project / "events").iterdir():
        [sample] = (Event.parse(each.detail) for each in read_events(file))
        if sample.category == "incident":  # built in, and strict
            continue
        schema = config.event_types[sample.name].schemas[1]
        required = schema.get("required", [])
        nulls = dict.fromkeys(schema["properties"])
        schemas.validate(sample.with_payload(nulls | {name: sample.payload[name] for name in required}))
        if required:
            with pytest.raises(InvalidEventError, match=required[0]):
                schemas.validate(sample.with_payload(nulls))
