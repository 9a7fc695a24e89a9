"""Consumers that are n8n workflows."""

from typing import Literal

from factbus.domain.config.webhook import HttpConsumer


class N8nConsumer(HttpConsumer):
    type: Literal["n8n"]
