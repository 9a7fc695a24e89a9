"""A whole configuration, as it is after loading and checking."""

import hashlib
from functools import cached_property
from typing import Annotated

from pydantic import Field

from factbus.domain.config.fields import ConsumerName, Section
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.config.routes import Route
from factbus.domain.config.settings import Settings
from factbus.domain.config.taxonomy import Category
from factbus.domain.config.webhook import WebhookConsumer

AnyConsumer = Annotated[N8nConsumer | WebhookConsumer, Field(discriminator="type")]


class Config(Section):
    categories: dict[str, Category]
    routes: tuple[Route, ...]
    consumers: dict[ConsumerName, AnyConsumer]
    settings: Settings = Field(default_factory=Settings)

    def to_json(self) -> str:
        """`Config.model_validate_json` reads this back as an equal config."""
        return self.model_dump_json(exclude_defaults=True, by_alias=True)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:12]

    def category(self, name: str) -> Category:
        """A category that the taxonomy does not declare has the default retention."""
        return self.categories.get(name) or Category()
