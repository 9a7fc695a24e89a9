"""Stores a payload that the bus cannot carry in the stack's bucket."""

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.bus import explain
from factbus.aws.clients import Clients
from factbus.aws.manifest import StackNotFoundError, find_manifest
from factbus.domain.payload_ref import upload_key
from factbus.errors import FactbusError


class UploadFailedError(FactbusError):
    """The payload is not in the bucket."""


class Uploads:
    def __init__(self, clients: Clients, stage: str | None) -> None:
        self._clients = clients
        self._stage = stage
        self._bucket: str | None = None

    def put(self, source: str, event_name: str, payload: bytes) -> str:
        """Returns the `$ref`. An object that is already there is written again, which renews its life."""
        key = upload_key(source, event_name, payload)
        try:
            bucket = self._bucket = self._bucket or find_manifest(self._clients, self._stage).bucket
            self._clients["s3"].put_object(
                Bucket=bucket, Key=key, Body=payload, ContentType="application/json"
            )
        except (BotoCoreError, ClientError, StackNotFoundError) as error:
            self._bucket = None  # a stack that was deployed anew has another bucket
            raise UploadFailedError(f"its payload could not be uploaded: {explain(error)}") from error
        return f"s3://{bucket}/{key}"
