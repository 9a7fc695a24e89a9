"""Drives a stack that the CDK CLI deployed, as a user would: with plain boto3 and the `factbus` command."""

import itertools
import json
import os
import secrets
import subprocess
import sys
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import pytest
import yaml

from factbus.aws.manifest import find_manifest
from factbus.local import Deployment, LocalStack, endpoint_stack, local_stack
from tests.support.waiting import wait_until

BASE_CONFIG = Path(__file__).parent.parent / "e2e" / "config"
_FILES = {
    "taxonomy": ("taxonomy.yaml", "categories"),
    "routes": ("routing-rules.yaml", "routes"),
    "consumers": ("workflow-registry.yaml", "consumers"),
    "settings": ("settings.yaml", None),
}


def event(name="test.ping", payload=None, **fields):
    """A valid `Detail` with a new id."""
    category, _, type_ = name.partition(".")
    return {
        "id": str(uuid.uuid4()),
        "category": category,
        "type": type_,
        "source": "tests",
        "timestamp": datetime.now(UTC).isoformat(),
        "correlation_id": str(uuid.uuid4()),
        "payload": {} if payload is None else payload,
        **fields,
    }


def write_config(folder, receiver_url, base=BASE_CONFIG, **sections):
    """Copies `base`, replaces the sections given, and fills in `${RECEIVER_URL}`.

    The sections are `taxonomy` (the categories), `routes`, `consumers` and `settings`: data, or YAML text.
    """
    texts = {path.name: path.read_text() for path in Path(base).glob("*.yaml")}
    for section, value in sections.items():
        name, key = _FILES[section]
        data = yaml.safe_load(value) if isinstance(value, str) else value
        texts[name] = yaml.safe_dump({key: data} if key else data, sort_keys=False)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text.replace("${RECEIVER_URL}", receiver_url))
    return folder


class Deployed:
    def __init__(self, deployment, receiver):
        self.deployment, self.receiver = deployment, receiver
        self.names, self.clients = deployment.names, deployment.clients
        self.config_folder = deployment.config_folder
        self.env = deployment.process_env() | {"FACTBUS_CONFIG": str(self.config_folder)}
        """A whole environment for a child process."""

    @cached_property
    def manifest(self):
        return find_manifest(self.clients, self.names.stage)

    @property
    def emulator(self):
        """`.stop()` and `.start()`. Skips the test where the endpoint is someone else's."""
        if not isinstance(self.deployment, LocalStack):
            pytest.skip("needs the embedded emulator")
        return self.deployment.emulator

    def entry(self, detail):
        return {
            "EventBusName": self.names.bus,
            "Source": detail["source"],
            "DetailType": f"{detail['category']}.{detail['type']}",
            "Detail": json.dumps(detail),
        }

    def put(self, *details):
        """Returns the bus's own ids."""
        return self.put_entries(*map(self.entry, details))

    def put_entries(self, *entries):
        ids, waiting = [], iter(entries)
        while batch := list(itertools.islice(waiting, 10)):
            answer = self.clients["events"].put_events(Entries=batch)
            assert not answer["FailedEntryCount"], answer["Entries"]
            ids += [each["EventId"] for each in answer["Entries"]]
        return ids

    def cli(self, *arguments, check=True, input=None, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "factbus", *map(str, arguments)],
            env=self.env | (env or {}),
            input=input or "",
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert not (check and done.returncode), f"factbus {arguments} failed:\n{done.stdout}{done.stderr}"
        return done

    def cli_json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def invoke(self, function, payload=None):
        """Runs one of the stack's functions to its end, and returns its result."""
        answer = self._patient_lambda.invoke(
            FunctionName=self.names.resource(function), Payload=json.dumps(payload or {})
        )
        result = answer["Payload"].read()
        assert "FunctionError" not in answer, result.decode()
        return json.loads(result or "null")

    @cached_property
    def _patient_lambda(self):
        return self.deployment.session.create_client("lambda")

    def sweep(self):
        return self.invoke("sweep")

    def logs(self, function):
        pages = self.clients["logs"].get_paginator("filter_log_events")
        found = pages.paginate(logGroupName=f"/aws/lambda/{self.names.resource(function)}")
        return "\n".join(found.search("events[].message"))

    def queue_url(self, name):
        return self.clients["sqs"].get_queue_url(QueueName=name)["QueueUrl"]

    def depth(self, name):
        """Messages that are waiting, delayed or being handled."""
        counts = [f"ApproximateNumberOfMessages{kind}" for kind in ("", "NotVisible", "Delayed")]
        found = self.clients["sqs"].get_queue_attributes(QueueUrl=self.queue_url(name), AttributeNames=counts)
        return sum(int(found["Attributes"].get(count, 0)) for count in counts)

    def wait_until_ingested(self, timeout=60):
        """Until ingest has handled every copy of what was put, the catch-all's late one too."""
        intakes = [self.names.intake(which) for which in ("high", "normal", "catch-all", "private")]
        wait_until(lambda: not any(map(self.depth, intakes)), "the intake queues to drain", timeout)

    def write_config(self, base=None, **sections):
        """Changes the folder. Follow it with `cli("apply")` or `deploy()`."""
        write_config(self.config_folder, self.receiver.url, base or self.config_folder, **sections)

    def deploy(self):
        self.deployment.deploy()


@contextmanager
def deployed(config_folder, state_dir, receiver):
    """On an emulator of its own, or in a stage of its own where `FACTBUS_TEST_ENDPOINT` points."""
    endpoint = os.environ.get("FACTBUS_TEST_ENDPOINT")
    if not endpoint:
        with local_stack(config_folder, state_dir) as deployment:
            yield Deployed(deployment, receiver)
        return
    stage = f"test-{secrets.token_hex(3)}"
    start = _in_account if endpoint == "aws" else endpoint_stack
    with start(config_folder, state_dir, endpoint, stage=stage) as deployment:
        try:
            yield Deployed(deployment, receiver)
        finally:
            deployment.destroy()


@contextmanager
def _in_account(config_folder, state_dir, _, stage):
    state_dir.mkdir(parents=True, exist_ok=True)
    deployment = Deployment(config_folder, state_dir, stage, aws_env={})
    deployment.deploy()
    yield deployment
