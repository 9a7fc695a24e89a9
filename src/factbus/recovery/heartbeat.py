"""Sends a heartbeat across the whole path: bus, rule, intake, ingest, table, queue and relay."""

import secrets

from factbus.aws.bus import Bus, Entry, Refusal
from factbus.aws.stack import Stack
from factbus.domain import jsontext
from factbus.domain.delivery import DeliveryKey
from factbus.domain.fact import DAY, fact_key
from factbus.domain.own_events import HEARTBEAT, HEARTBEAT_CONSUMER, own_event
from factbus.errors import FactbusError


def send_heartbeat(stack: Stack) -> DeliveryKey:
    """Returns the delivery that completes when it has arrived."""
    now, beat_id = stack.now(), f"heartbeat-{secrets.token_hex(12)}"
    # The bus does not say who called, so ingest knows a true heartbeat by this mark.
    stack.marks.set("heartbeat", beat_id, now, 15 * DAY)
    event = own_event(HEARTBEAT, beat_id, {}, now)
    [sent] = Bus(stack.clients, stack.names.bus).put(
        [Entry(event.source, event.name, jsontext.dumps(event.detail()))]
    )
    if isinstance(sent, Refusal):
        raise FactbusError(f"the heartbeat was not sent: {sent.reason}")
    return DeliveryKey(fact_key(event.source, beat_id), HEARTBEAT_CONSUMER)
