"""Puts entries on an EventBridge bus, and tells for each whether the bus took it."""

import random
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.clients import Clients, error_code
from factbus.errors import FactbusError

BATCH_ENTRIES = 10
BATCH_BYTES = 1_000_000
_ATTEMPTS = 4
_TRUST_SECONDS = 1.0
_NEVER = float("-inf")
_RETRYABLE = {"InternalFailure", "InternalException", "ThrottlingException"}
_MALFORMED = {"InvalidArgument", "MalformedDetail", "ValidationException"}


class BusUnavailableError(FactbusError):
    """The bus cannot be reached, or cannot be shown to exist."""


class NoSuchBusError(BusUnavailableError):
    """AWS answered that there is no such bus."""


class Entry(NamedTuple):
    source: str
    detail_type: str
    detail: bytes

    @property
    def size(self) -> int:
        return len(self.source.encode()) + len(self.detail_type.encode()) + len(self.detail)


class Refusal(NamedTuple):
    reason: str
    permanent: bool = False
    """The entry itself is at fault, so sending it again cannot help."""


class Bus:
    def __init__(self, clients: Clients, name: str) -> None:
        self.name = name
        self._clients = clients
        self._seen_at = _NEVER

    def confirm(self) -> None:
        """Raises unless the bus existed within the last second: PutEvents to a missing bus succeeds."""
        if time.monotonic() - self._seen_at < _TRUST_SECONDS:
            return
        try:
            self._clients["events"].describe_event_bus(Name=self.name)
        except (BotoCoreError, ClientError) as error:
            code = error_code(error) if isinstance(error, ClientError) else ""
            # Many producers share this call's small quota, which must not become their limit.
            if code != "ThrottlingException" or self._seen_at == _NEVER:
                self._seen_at = _NEVER
                raise self._unavailable(error, code) from error
        self._seen_at = time.monotonic()

    def put(self, entries: Sequence[Entry]) -> Iterator[str | Refusal]:
        """Yields each entry's EventId or refusal, in order. Raises when the rest cannot be tried."""
        for batch in _batches(entries):
            self.confirm()
            yield from self._put_batch(batch)

    def _put_batch(self, batch: list[Entry]) -> list[str | Refusal]:
        outcomes: dict[int, str | Refusal] = {}
        waiting = list(range(len(batch)))
        for attempt in range(_ATTEMPTS):
            if attempt:
                time.sleep(random.uniform(0.025, 0.05) * 2**attempt)
            try:
                answers = self._call([batch[index] for index in waiting])
            except (BotoCoreError, ClientError) as error:  # botocore has already retried the request
                self._seen_at = _NEVER
                refusal = Refusal(explain(error), _is_malformed(error))
                outcomes.update(dict.fromkeys(waiting, refusal))
                break
            answered, waiting = zip(waiting, answers, strict=True), []
            for index, answer in answered:
                # ErrorMessage is left out, as it may quote the payload.
                code = answer.get("ErrorCode")
                refusal = Refusal(f"the bus refused it with {code}", code in _MALFORMED)
                outcomes[index] = refusal if code else answer["EventId"]
                if code in _RETRYABLE:
                    waiting.append(index)
            if not waiting:
                break
        return [outcomes[index] for index in range(len(batch))]

    def _call(self, batch: list[Entry]) -> list[dict[str, str]]:
        entries = [
            {"EventBusName": self.name, "Source": source, "DetailType": name, "Detail": detail.decode()}
            for source, name, detail in batch
        ]
        return list(self._clients["events"].put_events(Entries=entries)["Entries"])

    def _unavailable(self, error: Exception, code: str) -> BusUnavailableError:
        if code == "ResourceNotFoundException":
            return NoSuchBusError(
                f"no bus {self.name} in {self._clients['events'].meta.region_name}: deploy it with "
                "`cdk deploy` or `factbus dev`, or choose another stage"
            )
        if code.startswith("AccessDenied"):
            return BusUnavailableError(
                f"cannot tell whether the bus {self.name} exists, and a missing bus drops events silently: "
                "allow events:DescribeEventBus, as the stack's producer policy does"
            )
        return BusUnavailableError(f"cannot use the bus {self.name}: {explain(error)}")


def explain(error: Exception) -> str:
    if isinstance(error, BotoCoreError):
        return f"{error} (check the AWS credentials, region and network, or load `factbus dev`'s env file)"
    return str(error)


def _is_malformed(error: Exception) -> bool:
    return isinstance(error, ClientError) and error_code(error) in _MALFORMED


def _batches(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        if batch and (len(batch) == BATCH_ENTRIES or size + entry.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += entry.size
    if batch:
        yield batch
