"""Consumers that are Python functions."""

from typing import Literal

from factbus.domain.config.consumer import Consumer


class AgentConsumer(Consumer):
    type: Literal["agent"]
