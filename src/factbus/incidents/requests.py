"""Requests investigations."""

from factbus.aws.stack import Stack


def request_overdue(stack: Stack, deadline: float) -> None:
    """A job of the sweep."""
