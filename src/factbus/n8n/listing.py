"""The registry's n8n workflows: what each is, what it gets, and how it is doing."""

from collections.abc import Iterable

from factbus.domain.config import Config
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.figures import share
from factbus.domain.overview import ConsumerFigures, View
from factbus.domain.own_events import ROUTING_DECISION


class Listed(View, frozen=True):
    name: str
    description: str
    trigger: str
    mode: str
    events: list[str]
    sla_seconds: float | None
    workflow_id: str | None
    health: str | None
    last_status: str | None
    last_execution: str | None
    failure_rate: float | None


def list_workflows(config: Config, figures: Iterable[ConsumerFigures] = ()) -> list[Listed]:
    by_name = {each.name: each for each in figures}
    return [
        _listed(name, consumer, subscribed_events(config, name), by_name.get(name))
        for name, consumer in config.consumers.items()
        if isinstance(consumer, N8nConsumer)
    ]


def subscribed_events(config: Config, name: str) -> list[str]:
    globs = [glob for route in config.ordered_routes() if name in route.to for glob in route.match.events]
    return list(dict.fromkeys(globs + [ROUTING_DECISION] * (config.settings.audit == name)))


def _listed(name: str, consumer: N8nConsumer, events: list[str], figures: ConsumerFigures | None) -> Listed:
    return Listed(
        name=name,
        description=consumer.description,
        trigger=consumer.trigger,
        mode=consumer.mode,
        events=events,
        sla_seconds=consumer.sla_seconds,
        workflow_id=consumer.workflow_id,
        health=figures.health if figures else None,
        last_status=figures.last_status if figures else None,
        last_execution=figures.last_at if figures else None,
        failure_rate=share(figures.failed, figures.completed) if figures else None,
    )
