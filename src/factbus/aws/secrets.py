"""Named secrets, as SecureString parameters under the stage's prefix."""

import re
import threading
from collections.abc import Callable, Iterator

from botocore.exceptions import ClientError

from factbus.aws.clients import Clients, error_code
from factbus.errors import FactbusError

_CACHE_SECONDS = 15  # a rotation is in use this soon
_MOST_BYTES = 4096


class MissingSecretError(FactbusError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the secret {name} is not set: run `factbus secret set {name}`")


class Secrets:
    def __init__(self, clients: Clients, prefix: str, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._clients = clients
        self._prefix = prefix
        self._cache: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def get(self, name: str) -> str:
        with self._lock:
            fetched_at, value = self._cache.get(name, (-_CACHE_SECONDS, ""))
            if self._clock() - fetched_at >= _CACHE_SECONDS:
                value = self._fetch(name)
                self._cache[name] = (self._clock(), value)
            return value

    def put(self, name: str, value: str, *, overwrite: bool) -> bool:
        """False if it exists and was left as it is."""
        if not 0 < len(value.encode()) <= _MOST_BYTES:
            raise FactbusError(f"a secret holds 1 to {_MOST_BYTES} bytes")
        try:
            self._clients["ssm"].put_parameter(
                Name=self._parameter(name), Value=value, Type="SecureString", Overwrite=overwrite
            )
        except ClientError as error:
            if error_code(error) != "ParameterAlreadyExists":
                raise
            return False
        self._cache.pop(name, None)
        return True

    def names(self) -> Iterator[str]:
        pages = self._clients["ssm"].get_paginator("get_parameters_by_path")
        for page in pages.paginate(Path=self._prefix.rstrip("/")):
            yield from (parameter["Name"].removeprefix(self._prefix) for parameter in page["Parameters"])

    def _fetch(self, name: str) -> str:
        try:
            found = self._clients["ssm"].get_parameter(Name=self._parameter(name), WithDecryption=True)
        except ClientError as error:
            if error_code(error) != "ParameterNotFound":
                raise
            raise MissingSecretError(name) from None
        return str(found["Parameter"]["Value"])

    def _parameter(self, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}", name):
            raise FactbusError("a secret's name is made of letters, digits, dots, hyphens and underscores")
        return self._prefix + name
