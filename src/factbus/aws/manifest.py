"""Finds a deployed stack's resources whose names CloudFormation chose."""

import json
import os
from dataclasses import dataclass

from botocore.exceptions import ClientError

from factbus.aws.clients import Clients, error_code
from factbus.domain.names import DEFAULT_STAGE, Names
from factbus.errors import FactbusError


class StackNotFoundError(FactbusError):
    """No stack of this stage is deployed where the AWS environment points."""


@dataclass(frozen=True)
class Manifest:
    """As JSON, this is the SSM parameter `Names.manifest_parameter` and a function's `FACTBUS_MANIFEST`."""

    stage: str
    account: str
    facts_table: str
    state_table: str
    bucket: str


def stage_from_environment() -> str:
    bus = os.environ.get("FACTBUS_BUS", "").rpartition("/")[2]
    return os.environ.get("FACTBUS_STAGE") or bus.removeprefix("factbus-") or DEFAULT_STAGE


def find_manifest(clients: Clients, stage: str | None = None) -> Manifest:
    names = Names(stage or stage_from_environment())
    text = os.environ.get("FACTBUS_MANIFEST") if stage is None else None
    fields = json.loads(text or _read_parameter(clients, names))
    return Manifest(**{name: fields[name] for name in Manifest.__dataclass_fields__})


def _read_parameter(clients: Clients, names: Names) -> str:
    ssm = clients["ssm"]
    try:
        return str(ssm.get_parameter(Name=names.manifest_parameter)["Parameter"]["Value"])
    except ClientError as error:
        if error_code(error) != "ParameterNotFound":
            raise
        raise StackNotFoundError(
            f"no stack {names.bus} in {ssm.meta.region_name}: deploy it with `cdk deploy` or `factbus dev`, "
            "or choose another with --stage"
        ) from None
