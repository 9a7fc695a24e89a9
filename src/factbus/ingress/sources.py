"""A running stack's sources, each with its URL."""

from msgspec import Struct

from factbus.aws.ingress_url import ingress_url
from factbus.aws.stack import Stack
from factbus.domain.config import Config


class SourceAddress(Struct, frozen=True):
    name: str
    type: str
    url: str
    secret: str
    """The secret's name."""
    secret_is_set: bool


def source_addresses(stack: Stack, config: Config) -> list[SourceAddress]:
    if not config.settings.ingress:
        return []
    base, stored = ingress_url(stack.clients, stack.names), set(stack.secrets.names())
    return [
        SourceAddress(name, source.type, base + name, source.secret, source.secret in stored)
        for name, source in config.settings.ingress.items()
    ]
