"""The bucket. Every object is named by the SHA-256 of its bytes, and is checked against it when read."""

import hashlib
from typing import Any

from botocore.exceptions import ClientError

from factbus.aws.clients import Clients, error_code
from factbus.aws.schema import KEPT_DAYS, KEPT_PREFIX
from factbus.domain.fact import DAY
from factbus.errors import FactbusError

_TTL_LAG_DAYS = 7  # DynamoDB removes an expired row within days, and its object must last as long


class BlobError(FactbusError):
    """The object is missing, too large, or not what its key says."""


def key_for(prefix: str, data: bytes) -> str:
    return prefix + hashlib.sha256(data).hexdigest()


class Blobs:
    def __init__(self, clients: Clients, bucket: str) -> None:
        self._clients = clients  # most invocations never touch S3, and so never make its client
        self.bucket = bucket

    def url(self, key: str) -> str:
        return f"s3://{self.bucket}/{key}"

    def key_of(self, url: str) -> str | None:
        """None for a URL outside this bucket."""
        prefix = self.url("")
        return url.removeprefix(prefix) if url.startswith(prefix) else None

    def put(self, prefix: str, data: bytes) -> str:
        """Writing the same bytes again restarts their lifetime."""
        key = key_for(prefix, data)
        self._clients["s3"].put_object(Bucket=self.bucket, Key=key, Body=data)
        return key

    def keep(self, data: bytes, seconds: float) -> str:
        """Stores under the shortest lifecycle rule that outlasts `seconds`."""
        days = next((days for days in KEPT_DAYS if days >= seconds / DAY + _TTL_LAG_DAYS), KEPT_DAYS[-1])
        return self.put(f"{KEPT_PREFIX}{days}/", data)

    def get(self, key: str, most_bytes: int | None = None) -> bytes:
        try:
            response: Any = self._clients["s3"].get_object(Bucket=self.bucket, Key=key)
        except ClientError as error:
            if error_code(error) != "NoSuchKey":
                raise
            raise BlobError("the object does not exist") from None
        body = response["Body"]
        if most_bytes and response["ContentLength"] > most_bytes:
            body.close()
            raise BlobError(f"the object is over the limit of {most_bytes // 2**20} MiB")
        data: bytes = body.read()
        if hashlib.sha256(data).hexdigest() != key.rpartition("/")[2]:
            raise BlobError("the object's SHA-256 is not the one in its key")
        return data
