"""Decides what a machine serves. What may run there comes from its own files, never from the stack."""

import logging
from collections.abc import Sequence
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.live_config import NoConfigError
from factbus.aws.stack import Stack
from factbus.aws.table import StoreBusyError
from factbus.config.machine_file import check_machine, load_machine
from factbus.delivery.attempt import Caller
from factbus.delivery.callers import HttpCallers
from factbus.domain.config import Config
from factbus.domain.config.agent import AgentConsumer
from factbus.domain.config.consumer import Consumer
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.config.webhook import HttpConsumer
from factbus.domain.spelling import did_you_mean
from factbus.errors import FactbusError
from factbus.machine.callers import machine_caller
from factbus.worker.agent import agent_duty
from factbus.worker.duty import Duty
from factbus.worker.loading import HandlerError, load_handler

_log = logging.getLogger(__name__)


class NotHereError(FactbusError):
    """This machine does not serve that consumer."""


def find_duties(stack: Stack, folder: Path, config: Config, names: Sequence[str] = ()) -> list[Duty]:
    """Those named, or else every consumer that this machine can serve."""
    for finding in check_machine(folder, config).warnings:
        _log.warning(str(finding))
    if names:
        return [_duty(stack, folder, config, name) for name in dict.fromkeys(names)]
    duties = []
    for name, consumer in config.consumers.items():
        try:
            if consumer.pulled and consumer.takes_deliveries:
                duties.append(_duty(stack, folder, config, name))
        except NotHereError as reason:
            _log.info(str(reason))
    if not duties and not watches_n8n(config):
        raise NotHereError(
            f"{folder} has nothing for this machine to run: a worker serves agents with a `handler`, "
            "the conductors and actions that are declared here, and consumers with `via: worker`"
        )
    return duties


def watches_n8n(config: Config, names: Sequence[str] = ()) -> bool:
    """Whether it falls to a worker to poll the workflows that n8n triggers by itself."""
    served = (each for name, each in config.consumers.items() if name in names or not names)
    return any(isinstance(each, N8nConsumer) and each.pulled for each in served)


def _duty(stack: Stack, folder: Path, config: Config, name: str) -> Duty:
    consumer = config.consumers.get(name)
    if consumer is None:
        advice = did_you_mean(name, config.consumers) or "add it to workflow-registry.yaml"
        raise NotHereError(f"{name!r} is not a consumer in {folder}; {advice}")
    if not consumer.takes_deliveries:
        raise NotHereError(f"{name} takes no deliveries, and is only watched")
    if not consumer.pulled:
        raise NotHereError(
            f"{name} is called by the relay: set `via: worker` and deploy to call it from here"
        )
    if isinstance(consumer, AgentConsumer):
        return _agent(folder, name, consumer)
    if isinstance(consumer, HttpConsumer):
        return _http(stack, name)
    return _declared(folder, config, name)


def _declared(folder: Path, config: Config, name: str) -> Duty:
    consumer, caller = config.consumers[name], machine_caller(name, folder, config)
    if caller is None:
        raise NotHereError(f"{name} is not served here: this machine does not declare what it does")
    action = load_machine(folder).actions.get(name)
    if action and action.run and action.run.timeout_seconds:
        consumer = consumer.model_copy(update={"timeout_seconds": action.run.timeout_seconds})
    return Duty(name, lambda: (consumer, caller))


def _agent(folder: Path, name: str, consumer: AgentConsumer) -> Duty:
    if consumer.runs_as_lambda:
        raise NotHereError(f"{name} is not served here: it runs as a Lambda function")
    if consumer.handler is None:
        raise NotHereError(f"{name} is not served here: it has no `handler`")
    try:
        handler = load_handler(consumer.handler, folder / Path(consumer.code).expanduser())
    except HandlerError as error:
        raise HandlerError(f"{name}'s handler {error}") from error
    return agent_duty(name, consumer, handler)


def _http(stack: Stack, name: str) -> Duty:
    callers = HttpCallers(stack)

    def current() -> tuple[Consumer, Caller]:
        try:
            config = stack.live_config.get().config
        except (BotoCoreError, ClientError, NoConfigError, StoreBusyError):
            config = stack.live_config.latest().config
        consumer = config.consumers.get(name)
        if not isinstance(consumer, HttpConsumer) or not consumer.pulled:
            raise NotHereError(f"the stack's config has no {name} with `via: worker`: deploy this config")
        return consumer, callers.get(config, name)

    current()
    return Duty(name, current)
