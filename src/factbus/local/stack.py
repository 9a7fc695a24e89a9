"""A stack on an emulator: one that is started here, or one that is already running."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from botocore.exceptions import ClientError, EndpointConnectionError
from filelock import FileLock, Timeout

from factbus.aws import schema
from factbus.aws.manifest import find_manifest
from factbus.config import load_config
from factbus.domain.layout import INTAKE_BATCH
from factbus.domain.names import DEFAULT_STAGE
from factbus.errors import FactbusError
from factbus.local.deployment import Deployment
from factbus.local.emulator import Emulator, claim_port
from factbus.toolchain import require_deploy_tools

_REGION = "us-east-1"


class EmulatedStack(Deployment):
    def __init__(self, config_folder: Path, state_dir: Path, stage: str, endpoint: str) -> None:
        aws_env = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_SESSION_TOKEN": "",  # blanks the token of a real session in the same shell
            "AWS_REGION": _REGION,
            "AWS_DEFAULT_REGION": _REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        super().__init__(config_folder, state_dir, stage, aws_env)
        self.env_file = self.state_dir / "env"

    def deploy(self) -> None:
        # All that `cdk bootstrap` would add for an emulator, in a hundredth of the time.
        account = self.clients["sts"].get_caller_identity()["Account"]
        self.clients["s3"].create_bucket(Bucket=f"cdk-hnb659fds-assets-{account}-{_REGION}")
        super().deploy()
        self._set_what_the_emulator_skipped()

    def write_env_file(self) -> None:
        """Appears whole or not at all, so its presence means that the stack is ready."""
        draft = self.env_file.with_suffix(".new")
        draft.write_text(
            "".join(f"{name}={value and shlex.quote(value)}\n" for name, value in self.env.items())
        )
        draft.replace(self.env_file)

    def _cdk_env(self) -> dict[str, str]:
        # Checking the templates against AWS's schemas takes a third of a local deploy.
        return super()._cdk_env() | {"CDK_VALIDATION": "false"}

    def _set_what_the_emulator_skipped(self) -> None:
        """MiniStack ignores a template's TTL and its recursion setting."""
        manifest, functions = find_manifest(self.clients, self.names.stage), self.clients["lambda"]
        expiry = {"Enabled": True, "AttributeName": schema.TTL_ATTRIBUTE}
        for table in (manifest.facts_table, manifest.state_table):
            found = self.clients["dynamodb"].describe_time_to_live(TableName=table)
            if found["TimeToLiveDescription"]["TimeToLiveStatus"] == "DISABLED":
                self.clients["dynamodb"].update_time_to_live(TableName=table, TimeToLiveSpecification=expiry)
        for name in functions.get_paginator("list_functions").paginate().search("Functions[].FunctionName"):
            if name.startswith(self.names.resource("")):
                with suppress(ClientError):  # an emulator without this call has no cut-off either
                    functions.put_function_recursion_config(FunctionName=name, RecursiveLoop="Allow")


class LocalStack(EmulatedStack):
    """On its own MiniStack. Facts, queues and secrets outlast a stop."""

    def __init__(self, config_folder: Path, state_dir: Path, stage: str, port: int) -> None:
        self.emulator = Emulator(state_dir.resolve(), port)
        super().__init__(config_folder, state_dir, stage, self.emulator.endpoint)

    def start_emulator(self) -> None:
        self.emulator.start()

    def stop_emulator(self) -> None:
        self.emulator.stop()

    def _context(self) -> dict[str, str]:
        # Our launcher makes MiniStack's queues safe for larger batches.
        return super()._context() | {"target": "ministack", "intake_batch": str(INTAKE_BATCH)}


@contextmanager
def local_stack(
    config_folder: Path, state_dir: Path, port: int | None = None, *, stage: str = DEFAULT_STAGE
) -> Iterator[LocalStack]:
    """Starts an emulator, deploys to it, and stops it on the way out. Without `port`, takes a free one."""
    with _prepared(config_folder, state_dir):
        stack = LocalStack(config_folder, state_dir, stage, claim_port(port or 0))
        try:
            stack.start_emulator()
            stack.deploy()
            yield stack
        finally:
            stack.stop_emulator()


@contextmanager
def endpoint_stack(
    config_folder: Path, state_dir: Path, endpoint: str, *, stage: str = DEFAULT_STAGE
) -> Iterator[EmulatedStack]:
    """Deploys to an emulator that is already running, and leaves the stack there."""
    if not endpoint.startswith(("http://", "https://")):
        raise FactbusError(f"the endpoint {endpoint!r} is no URL: write it as http://127.0.0.1:4566")
    with _prepared(config_folder, state_dir):
        stack = EmulatedStack(config_folder, state_dir, stage, endpoint.rstrip("/"))
        try:
            stack.deploy()
        except EndpointConnectionError:
            raise FactbusError(f"nothing answers at {endpoint}: start it, or leave out --endpoint") from None
        yield stack


@contextmanager
def _prepared(config_folder: Path, state_dir: Path) -> Iterator[None]:
    """Refuses early what would fail late, and holds the state folder."""
    require_deploy_tools()
    load_config(config_folder)
    with suppress(FileExistsError):
        state_dir.mkdir(mode=0o700, parents=True)
        (state_dir / ".gitignore").write_text("*\n")  # it will hold events and secrets
    try:
        lock = FileLock(state_dir / "lock").acquire(blocking=False)
    except Timeout:
        raise FactbusError(f"another local stack is using {state_dir}: stop it, or use --state") from None
    with lock:
        env_file = state_dir / "env"
        env_file.unlink(missing_ok=True)
        try:
            yield
        finally:
            env_file.unlink(missing_ok=True)
