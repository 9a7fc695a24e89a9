"""Each n8n consumer has what its trigger needs."""

from collections.abc import Iterator

from factbus.config.checks.consumers import url_fault
from factbus.config.problems import Place, Problem
from factbus.domain.config import Config
from factbus.domain.config.n8n import TEST_URL, N8nConsumer

_SET_IN_BLOCK = "set `{}` under `n8n:` in settings.yaml"


def check(config: Config) -> Iterator[Problem]:
    shared = config.settings.n8n
    if shared.base_url is not None and (fault := _base_fault(shared.base_url)):
        yield Problem(("settings", "n8n", "base_url"), *fault)
    for name, consumer in config.consumers.items():
        if not isinstance(consumer, N8nConsumer):
            continue
        place = ("consumers", name)
        if consumer.base_url not in (None, shared.base_url) and (
            fault := _base_fault(consumer.base_url or "")
        ):
            yield Problem((*place, "base_url"), *fault)
        yield from (_called if consumer.takes_deliveries else _watched)(consumer, place)
        if shared.api_key_secret and consumer.url and "api_key_secret" not in consumer.model_fields_set:
            message = "is not under n8n.base_url, so the API key is not used for it"
            advice = "write `path` in its place, or give it its own `api_key_secret` (null for none)"
            yield Problem((*place, "url"), message, advice, warning=True)


def _called(consumer: N8nConsumer, place: Place) -> Iterator[Problem]:
    if not consumer.url and consumer.path:
        yield Problem((*place, "path"), "needs n8n's address", _SET_IN_BLOCK.format("base_url"))
    elif not consumer.url:
        yield Problem((*place, "url"), "is required", "add it, or the Webhook node's `path`")
    elif consumer.has_test_url:
        yield Problem((*place, "url"), *TEST_URL, warning=True)
    elif consumer.path and consumer.path != consumer.webhook_path:
        yield Problem((*place, "path"), "differs from the path in `url`", "keep one of the two")
    elif consumer.path and (
        "://" in consumer.path or consumer.path.startswith(("webhook/", "webhook-test/"))
    ):
        advice = "write only what follows /webhook/, or put the whole address in `url`"
        yield Problem(
            (*place, "path"), "looks like more than a path", advice, warning="://" not in consumer.path
        )


def _watched(consumer: N8nConsumer, place: Place) -> Iterator[Problem]:
    if consumer.workflow_id is None:
        advice = "copy it from the workflow's address in n8n, or run `factbus n8n import`"
        yield Problem((*place, "workflow_id"), "is needed to watch its executions", advice, warning=True)
    for key, value in (("base_url", consumer.instance_url), ("api_key_secret", consumer.api_key_secret)):
        if not value:
            message = f"has no health without `{key}`"
            yield Problem(place, message, _SET_IN_BLOCK.format(key), warning=True)


def _base_fault(url: str) -> tuple[str, str] | None:
    if "?" in url or "#" in url or url.endswith(("/api/v1", "/webhook", "/home/workflows")):
        return "goes on past n8n's own address", "end it before /webhook, /api or /home"
    return url_fault(url)
