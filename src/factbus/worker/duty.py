"""What a worker has to know about a consumer that it serves."""

from collections.abc import Callable
from typing import NamedTuple

from factbus.delivery.attempt import Caller
from factbus.domain.config.consumer import Consumer


class Duty(NamedTuple):
    name: str
    current: Callable[[], tuple[Consumer, Caller]]
    """Asked for each delivery, since an HTTP consumer follows `factbus apply`."""
    fail_open: bool = True
    """Whether work is run while its receipt cannot be checked."""
    slack_seconds: float = 5
    """Past its timeout, a caller has this long to say so itself."""
