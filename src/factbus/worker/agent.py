"""Hands deliveries to an agent's Python function."""

import asyncio
import inspect
import logging
import sysconfig
import threading
import traceback
from collections.abc import Awaitable
from decimal import Decimal
from pathlib import Path

import msgspec
from pydantic import BaseModel

from factbus.domain import jsontext
from factbus.domain.answer import Answer
from factbus.domain.cloudevent import to_cloudevent
from factbus.domain.commands import check_completion
from factbus.domain.config.agent import AgentConsumer
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event
from factbus.domain.results import bounded_result
from factbus.producing.cause import handling
from factbus.worker.duty import Duty
from factbus.worker.loading import Handler
from factbus.worker.receipts import about
from factbus.worker.refusal import RefusedError

_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), str(Path(__file__).parent))
_log = logging.getLogger(__name__)


class _TimedOutError(Exception):
    pass


def agent_duty(name: str, consumer: AgentConsumer, handler: Handler) -> Duty:
    current = (consumer, AgentCaller(consumer, handler))
    return Duty(name, lambda: current, fail_open=consumer.on_store_error == "process", slack_seconds=0.5)


class AgentCaller:
    def __init__(self, consumer: AgentConsumer, handler: Handler) -> None:
        self._consumer = consumer
        self._handler = handler
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def call(self, delivery: Delivery, body: bytes) -> Answer:
        event = Event.parse(jsontext.loads(body))
        try:
            result = self._run(event)
        except _TimedOutError:
            return Answer(kind="failed", detail=f"timed out after {self._consumer.timeout_seconds:g} s")
        except RefusedError as error:
            return Answer(kind="refused", detail=f"the handler refused it: {error!s:.500}", processed=True)
        except BaseException as error:  # a handler's `sys.exit` fails its delivery, and no other
            frames = traceback.extract_tb(error.__traceback__)
            # An exception's message may quote the payload, so neither the reason nor the log has it.
            places = [f"{Path(each.filename).name}:{each.lineno} in {each.name}" for each in frames]
            own = [place for place, each in zip(places, frames, strict=True) if _is_own(each.filename)]
            reason = f"the handler raised {type(error).__name__} at {(own or places)[-1]}"
            _log.warning(reason, extra={**about(delivery), "frames": places[2:]})
            return Answer(kind="failed", detail=reason, processed=True)
        return _completion(event, result)

    def confirm(self, delivery: Delivery) -> Answer:
        """Only a delivery that was acknowledged before its consumer became an agent gets here."""
        return Answer(kind="unconfirmed")

    def _run(self, event: Event) -> object:
        with handling(event):
            result = self._handler(to_cloudevent(event) if self._consumer.format == "cloudevents" else event)
            if not inspect.isawaitable(result):
                return result
            # The task starts in a copy of this context, and so knows the event that is being handled.
            outcome, error = asyncio.run_coroutine_threadsafe(
                self._bounded(result), self._own_loop()
            ).result()
        if error:
            raise error
        return outcome

    async def _bounded(self, work: Awaitable[object]) -> tuple[object, BaseException | None]:
        """Returns what was raised, because a SystemExit that left a task would stop the loop."""
        limit = asyncio.timeout(self._consumer.timeout_seconds)
        try:
            async with limit:
                return await work, None
        except BaseException as error:
            return None, _TimedOutError() if limit.expired() else error

    def _own_loop(self) -> asyncio.AbstractEventLoop:
        """One loop for all of an agent's calls, so that it can keep clients and locks between them."""
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
            return self._loop


def _is_own(filename: str) -> bool:
    """Whether it is the agent's code, and not a library's or factbus's."""
    return not filename.startswith(_LIBRARIES)


def _dumped(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    raise TypeError


def _completion(event: Event, result: object) -> Answer:
    try:
        plain = msgspec.to_builtins(result, builtin_types=(Decimal,), str_keys=True, enc_hook=_dumped)
        value = jsontext.loads(jsontext.dumps(plain))
    except (TypeError, ValueError, RecursionError, jsontext.JsonError):
        # The work is done, so failing it would only run it again.
        value, detail = None, f"its result, a {type(result).__name__}, is not JSON and was dropped"
    else:
        detail = ""
    if broken := check_completion(event, value):
        return Answer(kind="failed", detail=broken, processed=True)
    return Answer(kind="completed", detail=detail, result=bounded_result(value))
