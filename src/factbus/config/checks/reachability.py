"""On AWS, the relay can call only what the internet can."""

import ipaddress
import os
from collections.abc import Iterator
from urllib.parse import urlsplit

from factbus.config.checks.consumers import url_fault
from factbus.config.problems import Problem
from factbus.domain.config import Config
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.config.webhook import HttpConsumer

_PRIVATE_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
_NAMED = 3


def check(config: Config) -> Iterator[Problem]:
    """Silent where the environment points at an emulator, whose relay runs on this machine."""
    endpoint = os.environ.get("AWS_ENDPOINT_URL", "")
    if endpoint and ".amazonaws.com" not in endpoint:
        return
    names_by_host: dict[tuple[str, bool], list[str]] = {}
    for name, consumer in config.consumers.items():
        if isinstance(consumer, HttpConsumer) and not consumer.pulled:
            is_n8n = isinstance(consumer, N8nConsumer)
            url = consumer.url or (consumer.instance_url if isinstance(consumer, N8nConsumer) else "")
            if not url_fault(url) and _is_private(host := urlsplit(url).hostname or ""):
                names_by_host.setdefault((host, is_n8n), []).append(name)
    for (host, is_n8n), names in names_by_host.items():
        listed = ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if names[_NAMED:] else "")
        message = f"a cloud deploy would point the relay at {host} for {listed}, "
        message += "and AWS cannot reach localhost or a private network"
        where = "under `n8n:` in settings.yaml" if is_n8n else "on the consumer"
        advice = f"`factbus dev` needs no change; for AWS, set `via: worker` {where} and run `factbus work`"
        yield Problem(("consumers", names[0], "url"), message, advice, warning=True)


def _is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        name = host.rstrip(".")
        return "." not in name or name.endswith(_PRIVATE_NAMES)
