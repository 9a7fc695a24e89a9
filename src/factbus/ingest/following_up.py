"""What follows the commit: doorbells, the log and the counters. None of it can lose an event."""

import logging
from collections import Counter
from collections.abc import Sequence

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.stack import Stack
from factbus.delivery.ringing import ring
from factbus.domain.event import SYSTEM_CATEGORY
from factbus.domain.own_events import HEARTBEAT
from factbus.ingest.examination import Finding

_log = logging.getLogger(__name__)


def follow_up(stack: Stack, findings: Sequence[Finding], counts: Counter[str]) -> None:
    """Rings for what was recorded, logs each finding, and adds it to `counts`."""
    if rings := [each for finding in findings if finding.recording for each in finding.recording.rings]:
        ring(stack, stack.live_config.latest().layout, rings)
    if copies := sum(finding.outcome == "copy" for finding in findings):
        _log.info("dropped copies", extra={"count": copies})
    for finding in findings:
        event = finding.event
        if finding.outcome == "copy":
            continue
        extra = {
            "correlation_id": event and event.correlation_id,
            "event": event and event.name,
            "bus_id": finding.arrival.bus_id,
            "reason": finding.reason or None,
        }
        _log.log(logging.WARNING if finding.reason else logging.INFO, finding.outcome, extra=extra)
        if finding.recording is None:
            counts[finding.outcome] += 1
        elif (fact := finding.recording.fact).event.name != HEARTBEAT:
            counts[f"events.{fact.event.category}"] += 1
            if not fact.decision.chosen and fact.event.category != SYSTEM_CATEGORY:
                counts["unrouted"] += 1


def tally(stack: Stack, counts: Counter[str]) -> None:
    try:
        if counts:
            stack.tallies.add_for_system(stack.now(), counts)
    except (BotoCoreError, ClientError):
        _log.exception("counters were not updated")
