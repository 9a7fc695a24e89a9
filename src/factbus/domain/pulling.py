"""Which queues a worker reads, and how long it holds on to a message."""

from factbus.domain.delivery import Delivery
from factbus.domain.transitions import LONGEST_BACKOFF

_LONGEST_ORDERED_ACKNOWLEDGEMENT = 10


def possible_queues(consumer: str) -> tuple[str, str]:
    """The suffixes of its normal and high-priority queues. An agent cannot read the layout, so it looks."""
    return f"to_{consumer}.fifo", f"hi_{consumer}.fifo"


def longest_hold(delivery: Delivery | None, *, ordered: bool) -> float:
    """A held message blocks its key. Past this wait it is deleted, and the sweep rings again in time."""
    if ordered and delivery and delivery.state == "acknowledged":
        # Its report may come at any moment, and would not bring the message back.
        return _LONGEST_ORDERED_ACKNOWLEDGEMENT
    return 2 * LONGEST_BACKOFF  # any backoff, with its jitter
