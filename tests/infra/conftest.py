import pytest
import yaml

from tests.infra.synthesis import base_config, synthesize
from tests.support.deployed import BASE_CONFIG


@pytest.fixture(scope="session")
def config(tmp_path_factory):
    """The end-to-end tests' config, one consumer that a worker pulls, and a filter of awkward values."""
    consumers = yaml.safe_load((BASE_CONFIG / "workflow-registry.yaml").read_text())["consumers"]
    consumers["beta"]["via"] = "worker"
    routes = yaml.safe_load((BASE_CONFIG / "routing-rules.yaml").read_text())["routes"]
    match = {"events": ["test.unrouted"], "payload": {"Ref": [None, "café"]}}
    routes.append({"name": "odd", "match": match, "to": ["alpha"]})
    return base_config(tmp_path_factory.mktemp("config"), consumers=consumers, routes=routes)


@pytest.fixture(scope="session")
def templates(config, tmp_path_factory):
    return synthesize(tmp_path_factory.mktemp("cdk.out"), config)
