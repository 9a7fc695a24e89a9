"""An entry of `ingress:` in settings.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from factbus.domain.config.fields import ConsumerName, Many, Prose, SecretName, Section
from factbus.domain.config.routes import glob_matches
from factbus.domain.deploy_bound import NEEDS_DEPLOY

SourceType = Literal["factbus", "cloudevents", "github", "alertmanager", "reports"]
Severity = Annotated[int, Field(ge=1, le=5, strict=True)]
MAPPED_EVENTS: dict[SourceType, tuple[str, ...]] = {
    "github": ("git.push", "git.branch_create", "git.pr_open", "git.pr_merge", "external.webhook_receive"),
    "alertmanager": ("incident.observed",),
}
"""All that these types of source can produce."""


class IngressSource(Section):
    """The ingress function is open to the internet, so it is granted just what the marked fields name."""

    type: Annotated[SourceType, NEEDS_DEPLOY]
    secret: Annotated[SecretName, NEEDS_DEPLOY]
    source: Annotated[str | None, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"), NEEDS_DEPLOY] = None
    """The `source` of its events, if that is not the entry's name."""
    description: Prose = ""
    events: Many[str] = ()
    consumers: Many[ConsumerName] = ()
    """For `reports`: those that it may speak for."""
    incident_labels: Many[str] = ("alertname",)
    """For `alertmanager`: the labels whose values name the incident."""
    severities: dict[str, Severity] = Field(default_factory=dict)
    """For `alertmanager`: more values of the `severity` label."""

    @property
    def globs(self) -> tuple[str, ...]:
        return self.events or MAPPED_EVENTS.get(self.type, ())

    def may_produce(self, event_name: str) -> bool:
        return any(glob_matches(glob, event_name) for glob in self.globs)
