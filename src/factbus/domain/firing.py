"""The message that an AWS schedule sends, and the events that it stands for."""

from datetime import UTC, datetime

from pydantic import BaseModel

from factbus.domain.config.schedule import Schedule
from factbus.domain.correlation import derived_correlation
from factbus.domain.event import Event

SCHEDULE_SOURCE = "factbus.schedule"
SCHEDULED_TIME = "<aws.scheduler.scheduled-time>"
OWN_KEYS = ("schedule", "scheduled_time", "cron")


class Firing(BaseModel, frozen=True):
    """It carries its schedules, so a retry that outlasts a deploy still makes the same event."""

    schedules: dict[str, Schedule]
    at: str = SCHEDULED_TIME
    """AWS fills this in. An emulator may not."""
    only_if_due: bool = False
    """The sender fires more often than these schedules do."""

    def events(self, sent_at: float) -> list[Event]:
        if self.at == SCHEDULED_TIME:
            moment = datetime.fromtimestamp(sent_at, UTC)
        else:
            moment = datetime.fromisoformat(self.at).astimezone(UTC)
        moment = moment.replace(second=0, microsecond=0)
        return [
            scheduled_event(name, schedule, moment)
            for name, schedule in self.schedules.items()
            if not self.only_if_due or next(schedule.moments_since(moment)) == moment
        ]


def scheduled_event(name: str, schedule: Schedule, moment: datetime) -> Event:
    """Nothing in it depends on when it is made, so a double firing is one fact."""
    at = f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    category, _, type_ = schedule.event.partition(".")
    own = dict(zip(OWN_KEYS, (name, at, schedule.cron), strict=True))
    return Event.parse(
        {
            "id": f"{name}@{at}",
            "category": category,
            "type": type_,
            "version": schedule.version,
            "source": SCHEDULE_SOURCE,
            "timestamp": at,
            "correlation_id": derived_correlation(f"{name}@{at}"),
            "payload": schedule.payload | {key: value for key, value in own.items() if value},
        }
    )
