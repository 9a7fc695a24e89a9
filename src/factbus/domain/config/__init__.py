"""A whole configuration, as it is after loading and checking."""

import hashlib
from functools import cached_property
from typing import Annotated

from pydantic import Field, field_validator

from factbus.domain.builtin_types import BUILTIN_TYPES
from factbus.domain.config.action import ActionConsumer
from factbus.domain.config.agent import AgentConsumer
from factbus.domain.config.conductor import ConductorConsumer
from factbus.domain.config.fields import ConsumerName, Section
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.config.routes import Route
from factbus.domain.config.settings import Settings
from factbus.domain.config.taxonomy import Category, EventType
from factbus.domain.config.webhook import WebhookConsumer

AnyConsumer = Annotated[
    N8nConsumer | WebhookConsumer | AgentConsumer | ConductorConsumer | ActionConsumer,
    Field(discriminator="type"),
]


class Config(Section):
    categories: dict[str, Category]
    routes: tuple[Route, ...]
    consumers: dict[ConsumerName, AnyConsumer]
    settings: Settings = Field(default_factory=Settings)

    @field_validator("categories")
    @classmethod
    def _with_builtin_types(cls, categories: dict[str, Category]) -> dict[str, Category]:
        """A taxonomy may set a built-in category's retention; its types are always this release's."""
        return categories | {
            name: categories.get(name, Category()).model_copy(
                update={"types": {key: EventType.model_validate(each) for key, each in types.items()}}
            )
            for name, types in BUILTIN_TYPES.items()
        }

    @property
    def event_types(self) -> dict[str, EventType]:
        """By `category.type`."""
        return {
            f"{category}.{name}": event_type
            for category, declared in self.categories.items()
            for name, event_type in declared.types.items()
        }

    def needs_clearance(self, category: str) -> bool:
        return category == "security" or self.category(category).restricted

    def ordered_routes(self) -> list[Route]:
        """Those with an `order` first, lowest first; then the rest. Ties keep the file's order."""
        return sorted(self.routes, key=lambda route: (route.order is None, route.order or 0))

    def to_json(self) -> str:
        """`Config.model_validate_json` reads this back as an equal config."""
        return self.model_dump_json(exclude_defaults=True, by_alias=True)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:12]

    def category(self, name: str) -> Category:
        """A category that the taxonomy does not declare has the default retention."""
        return self.categories.get(name) or Category()
