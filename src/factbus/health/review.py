"""Rolls up the counters, and raises and clears alerts."""

from factbus.aws.stack import Stack


def review_health(stack: Stack, deadline: float) -> None:
    """A job of the sweep."""
