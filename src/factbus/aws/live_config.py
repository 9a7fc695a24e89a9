"""The config that a stack runs. Each version is an object in the bucket, and one row says which is live."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.blobs import Blobs, key_for
from factbus.aws.clients import error_code
from factbus.aws.schema import CONFIG_POINTER_KEY, CONFIG_PREFIX
from factbus.aws.table import Table, new_revision
from factbus.domain import jsontext
from factbus.domain.config import Config
from factbus.domain.decision import Record
from factbus.domain.layout import Layout
from factbus.errors import FactbusError

if TYPE_CHECKING:
    from factbus.domain.judgement import Judge

_KEY = {"pk": CONFIG_POINTER_KEY, "sk": "live"}
_CACHE_SECONDS = 2
_MOST_EARLIER = 20
_log = logging.getLogger(__name__)


class NoConfigError(FactbusError):
    """The stack has no config that can be read."""


class ConfigDeniedError(NoConfigError):
    """To a role that may not list the bucket, S3 denies a deleted object as it does a forbidden one."""

    def __init__(self, url: str) -> None:
        super().__init__(
            f"the live config {url} has been deleted, or this role may not read it: "
            "run `factbus apply` to store it again"
        )


def config_key(config: Config) -> str:
    return key_for(CONFIG_PREFIX, config.to_json().encode())


class Pointer(Record, frozen=True):
    live: str
    deployed: str
    """The config that the resources were made from."""
    layout: Layout
    at: float
    earlier: tuple[str, ...] = ()
    """What `apply --rollback` goes back to, the latest first. A deploy empties it."""
    fallback: str | None = None
    """The config that was live before this one, whatever replaced it."""
    revision: str = ""

    def applying(self, key: str, now: float) -> "Pointer":
        earlier = (self.live, *self.earlier)[:_MOST_EARLIER]
        return msgspec.structs.replace(self, live=key, earlier=earlier, fallback=self.live, at=now)


@dataclass(frozen=True)
class Live:
    config: Config
    layout: Layout
    key: str

    @cached_property
    def judge(self) -> "Judge":
        from factbus.domain.judgement import Judge  # the relay judges nothing, and starts faster without

        return Judge(self.config)


class LiveConfig:
    def __init__(self, table: Table, blobs: Blobs, clock: Callable[[], float]) -> None:
        self._table = table
        self._blobs = blobs
        self._clock = clock
        self._live: Live | None = None
        self._checked_at = 0.0
        self._lock = threading.Lock()

    def get(self, *, fresh: bool = False) -> Live:
        """With `fresh`, asks the table now: do that before refusing anything on the config's word."""
        with self._lock:
            now = self._clock()
            if self._live is None or fresh or now - self._checked_at >= _CACHE_SECONDS:
                self._live = self._load(self.pointer())
                self._checked_at = now
            return self._live

    def latest(self) -> Live:
        """The last one read, with no call that could fail."""
        return self._live or self.get()

    def pointer(self) -> Pointer:
        row = self._table.get(_KEY)
        if row is None:
            raise NoConfigError("the stack has no config yet: wait for its deploy to finish")
        return msgspec.json.decode(row["doc"], type=Pointer)

    def read(self, key: str) -> Config:
        return Config.model_validate_json(self._blobs.get(key))

    def store(self, config: Config) -> str:
        return self._blobs.put(CONFIG_PREFIX, config.to_json().encode())

    def point(self, pointer: Pointer, *, over: Pointer | None) -> bool:
        """False if the row is no longer `over`. With None, it is written whatever it holds."""
        pointer = msgspec.structs.replace(pointer, revision=new_revision())
        row = {**_KEY, "doc": jsontext.dumps(pointer).decode(), "rev": pointer.revision}
        when = "#rev IN (:before, :own)" if over else None
        values = {"before": over.revision if over else None, "own": pointer.revision}
        self._checked_at = 0
        return self._table.write(self._table.putting(row, when, values))

    def _load(self, pointer: Pointer) -> Live:
        for key in filter(None, (pointer.live, pointer.fallback, *pointer.earlier, pointer.deployed)):
            if self._live and self._live.key == key:
                unchanged = self._live.layout == pointer.layout
                return self._live if unchanged else Live(self._live.config, pointer.layout, key)
            try:
                return Live(self.read(key), pointer.layout, key)
            except (BotoCoreError, ClientError) as error:
                if isinstance(error, ClientError) and error_code(error) == "AccessDenied":
                    raise ConfigDeniedError(self._blobs.url(pointer.live)) from error
                raise  # an outage is no reason to judge events by an older config
            except (FactbusError, ValueError) as error:
                _log.error("a config is unreadable", extra={"key": key, "error": type(error).__name__})
        raise NoConfigError("no stored config can be read: run `factbus apply` to store it again")
