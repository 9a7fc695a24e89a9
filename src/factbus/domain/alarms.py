"""The CloudWatch alarms, which work while n8n and the operator's machine are both down."""

from typing import Literal

from factbus.domain.names import Names

Alarm = Literal[
    "heartbeat-missing",
    "dlq-depth",
    "oldest-intake-message",
    "oldest-waiting-delivery",
    "silent-worker",
    "function-errors",
    "failed-dlq-sends",
]
"""Each is a heading of docs/runbooks.md."""


def topic_name(names: Names) -> str:
    return names.resource("alarms")


def alarm_name(names: Names, alarm: Alarm, subject: str | None = None) -> str:
    return names.resource(f"{alarm}_{subject}" if subject else alarm)
