"""When a heartbeat last crossed the whole path."""

from factbus.aws.stack import Stack
from factbus.domain.event import timestamp_of
from factbus.domain.overview import Heartbeat
from factbus.domain.own_events import HEARTBEAT_CONSUMER

SILENT_SECONDS = 120


def read_pulse(stack: Stack, silent_after: float = SILENT_SECONDS) -> Heartbeat:
    tally = stack.tallies.latest(HEARTBEAT_CONSUMER)
    last_at = tally.last_at if tally else None
    silence = round(max(0, stack.now() - (last_at or stack.live_config.pointer().at)), 3)
    return Heartbeat(
        ok=silence <= silent_after, last_at=timestamp_of(last_at) if last_at else None, silent_seconds=silence
    )
