"""The `n8n:` block of settings.yaml."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from factbus.domain.config.fields import SecretName, Section
from factbus.domain.config.webhook import Auth

BaseUrl = Annotated[str, AfterValidator(lambda url: url.rstrip("/"))]
WebhookPath = Annotated[str, AfterValidator(lambda path: path.strip("/"))]


class N8nSettings(Section):
    """Defaults for every `n8n` consumer, which has keys of the same names."""

    base_url: BaseUrl | None = None
    api_key_secret: SecretName | None = None
    auth: Auth | None = None
    signing_secret: SecretName | None = None
    via: Literal["relay", "worker"] | None = None
    shadow_path: WebhookPath | None = None
