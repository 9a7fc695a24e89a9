"""Consumers that update a conductor's state file."""

from typing import Literal

from factbus.domain.config.consumer import Consumer


class ConductorConsumer(Consumer):
    type: Literal["conductor"]
