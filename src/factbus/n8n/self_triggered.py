"""Gives health to the workflows that n8n triggers by itself."""

from factbus.aws.stack import Stack
from factbus.domain.config import Config


def poll_self_triggered(
    stack: Stack, deadline: float, *, config: Config | None = None, on_worker: bool = False
) -> None:
    """A job of the sweep, and of a worker for the workflows that are `via: worker`."""
