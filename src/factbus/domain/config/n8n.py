"""Consumers that are n8n workflows."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import quote, unquote

from pydantic import Field

from factbus.domain.config.fields import SecretName
from factbus.domain.config.n8n_settings import BaseUrl, WebhookPath
from factbus.domain.config.webhook import HttpConsumer

if TYPE_CHECKING:
    from factbus.domain.config.settings import Settings

SHADOW_PATH = "factbus-shadow"
TEST_URL = ("is n8n's test URL", "publish the workflow, and use /webhook/ in place of /webhook-test/")
Trigger = Literal["event", "schedule", "manual"]
_WEBHOOK_URL = re.compile(
    r"(?P<base>\w*:?/{0,2}[^/?#]*(?:/[^?#]*?)??)/webhook(?P<test>-test)?/(?P<path>[^?#]*)"
)


def webhook_url(base_url: str, path: str) -> str:
    return f"{base_url.rstrip('/')}/webhook/{quote(path.strip('/'), safe='/:@')}"


class N8nConsumer(HttpConsumer):
    type: Literal["n8n"]
    trigger: Trigger = "event"
    """Only `event` takes deliveries. n8n starts the others, and factbus watches their executions."""
    url: str = ""
    path: WebhookPath | None = None
    """The Webhook node's path. With `base_url`, it stands for `url`."""
    base_url: BaseUrl | None = None
    api_key_secret: SecretName | None = None
    workflow_id: Annotated[str, Field(pattern=r"^[\w-]{1,64}$")] | None = None
    responds_early: bool = False
    """It answers before its work is done, so that no answer of its own completes a delivery."""
    mode: Literal["live", "shadow"] = "live"
    shadow_path: WebhookPath = SHADOW_PATH

    @classmethod
    def with_defaults(cls, raw: dict[str, Any], settings: "Settings") -> dict[str, Any]:
        defaults = settings.n8n.model_dump(exclude_none=True)
        own = raw.get("base_url") or raw.get("url")
        if own and (shared := settings.n8n.base_url) and not f"{own}/".startswith(f"{shared}/"):
            # Another n8n must not be sent this one's key, nor have its execution ids looked up here.
            del defaults["base_url"]
            defaults.pop("api_key_secret", None)
        fields = defaults | raw
        if "url" not in raw and fields.get("base_url") and fields.get("path"):
            fields["url"] = webhook_url(str(fields["base_url"]), str(fields["path"]))
        return fields

    @property
    def takes_deliveries(self) -> bool:
        return self.trigger == "event"

    @property
    def secret_names(self) -> tuple[str, ...]:
        for_calls = super().secret_names if self.takes_deliveries else ()
        return (*for_calls, *([self.api_key_secret] if self.api_key_secret else []))

    @property
    def instance_url(self) -> str:
        """Where its n8n's API and readiness are found."""
        found = _WEBHOOK_URL.match(self.url)
        return self.base_url or (found["base"] if found else "/".join(self.url.split("/")[:3]))

    @property
    def webhook_path(self) -> str | None:
        """As the Webhook node has it. None if `url` has a prefix other than n8n's usual ones."""
        found = _WEBHOOK_URL.match(self.url)
        return unquote(found["path"]).strip("/") if found else self.path

    @property
    def has_test_url(self) -> bool:
        found = _WEBHOOK_URL.match(self.url)
        return bool(found and found["test"])

    @property
    def called_url(self) -> str:
        return webhook_url(self.instance_url, self.shadow_path) if self.mode == "shadow" else self.url
