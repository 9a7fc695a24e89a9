"""Where spooled events are bound: all of the environment that chooses an account and a bus."""

from __future__ import annotations

import os
from pathlib import Path

from factbus.errors import FactbusError

KEY_ID = "AWS_ACCESS_KEY_ID"
_KEYS = (KEY_ID, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN")
_STACK = ("FACTBUS_STAGE", "FACTBUS_BUS")
_REGION = ("AWS_DEFAULT_REGION", "AWS_REGION")
_IDENTITY = (
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_ROLE_ARN",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
_ENDPOINTS = tuple(f"AWS_ENDPOINT_URL{service}" for service in ("", "_EVENTBRIDGE", "_S3", "_SSM", "_STS"))
_FILES = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE")
_ENV_FILE = "FACTBUS_SPOOL_ENV_FILE"
_CHOOSING = (*_STACK, *_REGION, *_IDENTITY, *_ENDPOINTS, *_FILES, KEY_ID, _ENV_FILE)


class Destination:
    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        """What the sender runs in. It may hold secrets, and is never stored."""
        self.settings = {name: environment[name] for name in _CHOOSING if environment.get(name)}
        """What tells this destination from any other. It holds no secret."""

    @classmethod
    def current(
        cls,
        stage: str | None = None,
        *,
        region: str | None = None,
        profile: str | None = None,
        endpoint: str | None = None,
        env_file: str | None = None,
    ) -> Destination:
        """This process's destination. What is given replaces whatever the environment says about it."""
        values = _without(dict(os.environ), "FACTBUS_MANIFEST")
        if env_file:
            return cls(_without(values, *_CHOOSING, *_KEYS) | {_ENV_FILE: str(Path(env_file).absolute())})
        if profile:
            values = _without(values, *_KEYS, *_IDENTITY, *_ENDPOINTS)
        if profile and profile != "default":  # a machine with a role has no profile of that name
            values["AWS_PROFILE"] = profile
        if region:
            values |= dict.fromkeys(_REGION, region)
        if endpoint:
            values = _without(values, *_ENDPOINTS) | {"AWS_ENDPOINT_URL": endpoint}
        if stage:
            values = _without(values, *_STACK) | {"FACTBUS_STAGE": stage}
        files = {name: str(Path(values[name]).expanduser().absolute()) for name in _FILES if values.get(name)}
        return cls(values | files)

    @classmethod
    def restore(cls, settings: dict[str, str]) -> Destination:
        """A stored destination. Only a process that has the same access key can supply its secret."""
        keys = () if settings.get(KEY_ID) == os.environ.get(KEY_ID) else _KEYS
        return cls(_without(cls.current().environment, *_CHOOSING, *keys) | settings)

    @property
    def has_credentials(self) -> bool:
        return KEY_ID not in self.settings or "AWS_SECRET_ACCESS_KEY" in self.environment

    def load_env_file(self) -> None:
        """Left to the sender, as `factbus dev` removes its file when it stops, and may change its port."""
        import shlex

        if path := self.settings.get(_ENV_FILE):
            try:
                lines = [word.partition("=") for word in shlex.split(Path(path).read_text())]
            except FileNotFoundError:
                raise FactbusError(f"{path} does not exist: start `factbus dev`") from None
            os.environ.update({name: value for name, is_set, value in lines if is_set})


def _without(values: dict[str, str], *names: str) -> dict[str, str]:
    return {name: value for name, value in values.items() if name not in names}
