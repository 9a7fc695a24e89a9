"""Each consumer can be called, and something leads to it."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from factbus.config.problems import Problem
from factbus.domain import limits
from factbus.domain.config import Config
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.config.webhook import HttpConsumer
from factbus.domain.spelling import did_you_mean

_OWN_HEADERS = (
    "content-type",
    "content-length",
    "host",
    "webhook-id",
    "webhook-timestamp",
    "webhook-signature",
)


def check(config: Config) -> Iterator[Problem]:
    if len(config.consumers) > limits.CONSUMERS:
        message = f"there are {len(config.consumers)} consumers, and the limit is {limits.CONSUMERS}"
        yield Problem(("consumers",), message, "remove some, or use a second stage")
    audit = config.settings.audit
    if audit and audit not in config.consumers:
        advice = did_you_mean(audit, config.consumers) or "add it to workflow-registry.yaml"
        yield Problem(("settings", "audit"), f"{audit} is not a consumer", advice, rests_on="consumers")
    routed = {audit, *(name for route in config.routes for name in route.to)}
    for name, consumer in config.consumers.items():
        path = ("consumers", name)
        if not consumer.takes_deliveries:
            if name in routed:
                message = "a route or the audit feed leads to it, and it takes no deliveries"
                yield Problem(
                    path, message, "give it a Webhook node and `trigger: event`, or take it off the route"
                )
        elif name not in routed and not consumer.dlq_registry:  # a registry's agents get messages by name
            yield Problem(path, "no route leads to it", "add it to a route's `to`", warning=True)
        for at, category in enumerate(consumer.clearance):
            if category != "security" and category not in config.categories:
                message, advice = f"{category} is not a category", did_you_mean(category, config.categories)
                yield Problem((*path, "clearance", at), message, advice, rests_on="categories")
        if isinstance(consumer, HttpConsumer):
            if not _left_to_the_n8n_check(consumer) and (fault := url_fault(consumer.url)):
                yield Problem((*path, "url"), *fault)
            if consumer.auth and consumer.auth.header.lower() in _OWN_HEADERS:
                yield Problem((*path, "auth", "header"), "factbus sets this header itself", "use another")


def _left_to_the_n8n_check(consumer: HttpConsumer) -> bool:
    """Its URL is missing, or is made of a `base_url` that is at fault."""
    if not isinstance(consumer, N8nConsumer):
        return False
    base = consumer.base_url
    return not consumer.url or bool(base and consumer.url.startswith(base) and url_fault(base))


def url_fault(url: str) -> tuple[str, str] | None:
    """Never quotes the URL, which may hold a token."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or " " in url or not url.isprintable():
        return "is not an HTTP URL", "write it as https://host/path, without spaces"
    if parts.username or parts.password:
        return "holds credentials", "store them with `factbus secret set`, and name the secret under `auth`"
    return None
