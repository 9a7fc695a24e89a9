"""settings.yaml, which is optional."""

from typing import Annotated

from pydantic import Field

from factbus.domain.config.alerts import AlertSettings
from factbus.domain.config.fields import ConsumerName, Section
from factbus.domain.config.incidents import IncidentSettings
from factbus.domain.config.ingress import IngressSource
from factbus.domain.config.n8n_settings import N8nSettings
from factbus.domain.config.schedule import Schedule
from factbus.domain.deploy_bound import NEEDS_DEPLOY


class Settings(Section):
    audit: ConsumerName | None = None
    """The consumer that gets a payload-free record of each routing decision."""
    n8n: N8nSettings = Field(default_factory=N8nSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    incidents: IncidentSettings = Field(default_factory=IncidentSettings)
    schedules: Annotated[dict[ConsumerName, Schedule], NEEDS_DEPLOY] = Field(default_factory=dict)
    ingress: dict[ConsumerName, IngressSource] = Field(default_factory=dict)
