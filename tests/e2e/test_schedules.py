"""A schedule, fired by the emulator's own clock."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from factbus.shipped import shipped


@pytest.mark.slow
def test_schedules_fire_in_their_own_time_zone(deploy_stack, receiver):
    hour = datetime.now(ZoneInfo("Asia/Kolkata")).hour
    soon = f"* {hour},{(hour + 1) % 24} * * *"
    schedules = {
        "there": {
            "cron": soon,
            "timezone": "Asia/Kolkata",
            "event": "schedule.backup",
            "payload": {"target": "db"},
        },
        "not-here": {"cron": soon},
        "often": {"rate": "1m"},
    }
    stack = deploy_stack(
        base=shipped("config"),
        routes=[{"name": "clock", "match": {"events": ["schedule.*"]}, "to": ["clock"]}],
        consumers={"clock": {"type": "webhook", "url": "${RECEIVER_URL}/clock"}},
        settings={"schedules": schedules},
    )

    backup = receiver.wait_for("/clock", type="backup", timeout=180)[0].json
    at = backup["payload"]["scheduled_time"]
    assert (backup["id"], backup["payload"]["target"]) == (f"there@{at}", "db") and at.endswith(":00Z")
    receiver.wait_for("/clock", type="cron_trigger")
    stack.wait_until_ingested()
    assert {call.json["payload"]["schedule"] for call in receiver.calls("/clock")} == {"there", "often"}
