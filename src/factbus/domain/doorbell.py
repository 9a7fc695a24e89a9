"""The messages that ask for work. None of them is the truth: losing or repeating one is harmless."""

from typing import Literal

import msgspec

from factbus.domain.decision import Record
from factbus.domain.delivery import Delivery


class Doorbell(Record, frozen=True):
    """Tells a consumer's relay or worker of a delivery."""

    delivery: Delivery
    """As it was when rung. While that is still current, leasing it takes one write and no read."""
    body: msgspec.Raw = msgspec.Raw()
    """The scrubbed event as JSON, unless it is large."""
    body_key: str | None = None
    """Where a large one waits in the bucket."""
    order_key: str | None = None
    """A worker handles deliveries with the same key one after another."""
    more: tuple["Doorbell", ...] = ()
    """Those that share its message: of the same push consumer, and due at the same moment."""


class Chore(Record, frozen=True):
    """Asks the stack to do now what its next sweep would do anyway."""

    task: Literal["wrap_up", "sweep_consumer", "tidy_dlq", "request_investigation"]
    subject: str = ""
    """A delivery key, a consumer's name, or an incident's key."""
