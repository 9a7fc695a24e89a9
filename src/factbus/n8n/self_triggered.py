"""Gives health to the workflows that n8n triggers by itself."""

from factbus.aws.stack import Stack


def poll_self_triggered(stack: Stack, deadline: float) -> None:
    """A job of the sweep."""
