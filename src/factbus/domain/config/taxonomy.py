"""taxonomy.yaml: the event types that exist, and their payloads' schemas."""

from typing import Annotated, Any

from pydantic import Field

from factbus.domain import limits
from factbus.domain.config.fields import Prose, Section

Days = Annotated[int, Field(ge=1, le=limits.RETENTION_DAYS)]


class EventType(Section):
    description: Prose = ""
    schemas: Annotated[dict[Annotated[int, Field(ge=1)], dict[str, Any]], Field(min_length=1)]


class Category(Section):
    description: Prose = ""
    retention_days: Days = 30
    dead_letter_retention_days: Days = 30
    restricted: bool = False
    """Only consumers with clearance for it get its events. `security` always is."""
    types: dict[str, EventType] = Field(default_factory=dict)
