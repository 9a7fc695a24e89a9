"""Picks the caller for an HTTP consumer, for the relay and for workers alike."""

from factbus.aws.stack import Stack
from factbus.delivery.attempt import Caller
from factbus.delivery.webhook import WebhookCaller
from factbus.domain.config import Config
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.config.webhook import HttpConsumer
from factbus.n8n.caller import N8nCaller


class HttpCallers:
    """Keeps each caller, and so its connections, until the config changes."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._made: dict[str, tuple[str, Caller]] = {}

    def get(self, config: Config, name: str) -> Caller:
        made = self._made.get(name)
        if made is None or made[0] != config.version:
            consumer = config.consumers[name]
            assert isinstance(consumer, HttpConsumer)
            made = self._made[name] = (config.version, self._make(name, consumer))
        return made[1]

    def _make(self, name: str, consumer: HttpConsumer) -> Caller:
        if isinstance(consumer, N8nConsumer):
            return N8nCaller(self._stack, name, consumer)
        return WebhookCaller(self._stack, consumer)
