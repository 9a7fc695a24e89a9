"""Consumers that act on the worker's machine."""

from typing import Literal

from factbus.domain.config.consumer import Consumer


class ActionConsumer(Consumer):
    type: Literal["action"]
