"""Consumers that are called over HTTP."""

from typing import Annotated, Literal

from pydantic import Field

from factbus.domain.config.consumer import Consumer
from factbus.domain.config.fields import Duration, SecretName, Section
from factbus.domain.names import DEFAULT_SIGNING_SECRET


class Auth(Section):
    header: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
    secret: SecretName


class HttpConsumer(Consumer):
    url: str
    auth: Auth | None = None
    signing_secret: SecretName = DEFAULT_SIGNING_SECRET
    via: Literal["relay", "worker"] = "relay"
    reports_back: bool = False
    """After an acknowledgement, wait for the consumer's report and do not end as unconfirmed."""
    completion_timeout: Duration = 3600.0

    @property
    def pulled(self) -> bool:
        return self.via == "worker"

    @property
    def secret_names(self) -> tuple[str, ...]:
        return (self.signing_secret, *([self.auth.secret] if self.auth else []))


class WebhookConsumer(HttpConsumer):
    type: Literal["webhook"]
    format: Literal["factbus", "cloudevents"] = "factbus"
