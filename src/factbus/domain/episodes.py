"""An episode of trouble makes one alert when it begins, and one recovery when it ends."""

from collections.abc import Mapping, Sequence
from typing import Any

from factbus.domain.alert_types import EVENTS, Trouble
from factbus.domain.decision import Record
from factbus.domain.event import Event, timestamp_of
from factbus.domain.own_events import own_event
from factbus.domain.symptoms import Symptom

Subject = tuple[str | None, Trouble]
"""A consumer's name, or None for the events that reached no consumer."""


class Episode(Record, frozen=True):
    consumer: str | None
    trouble: Trouble
    since: float
    summary: str

    @property
    def subject(self) -> Subject:
        return self.consumer, self.trouble

    @property
    def id(self) -> str:
        return f"{self.trouble}-{self.consumer or '_intake'}-{round(self.since * 1000)}"


class Notice(Record, frozen=True):
    """An alert or a recovery. It is stored before it is sent, so a repeat is the same event."""

    episode: Episode
    at: float
    summary: str
    recovered: bool = False
    value: float | None = None
    threshold: float | None = None

    def event(self) -> Event:
        episode = self.episode
        payload: dict[str, Any] = {
            "consumer": episode.consumer,
            "state": "recovered" if self.recovered else "firing",
            "summary": f"{episode.consumer or 'intake'}: {self.summary}",
            "episode": episode.id,
            "since": timestamp_of(episode.since),
            "value": self.value,
            "threshold": self.threshold,
        }
        alert_name, recovery_name = EVENTS[episode.trouble]
        alert = own_event(alert_name, f"alert-{episode.id}", payload, self.at)
        if not self.recovered:
            return alert
        return own_event(
            recovery_name,
            f"recovery-{episode.id}",
            payload,
            self.at,
            correlation_id=alert.correlation_id,
            causation_id=alert.id,
        )


def reviewed(
    episodes: Sequence[Episode], symptoms: Mapping[Subject, Symptom], now: float
) -> tuple[list[Episode], list[Notice]]:
    """The episodes that are open now, and the news. One that is no longer watched ends too."""
    still_open, notices = [], []
    unwatched = Symptom(False, True, "it was removed, or its alerts were turned off")
    for episode in episodes:
        symptom = symptoms.get(episode.subject, unwatched)
        if symptom.clears:
            notices.append(_notice(episode, symptom, now, recovered=True))
        else:
            still_open.append(episode)
    known = {episode.subject for episode in episodes}
    for (consumer, trouble), symptom in symptoms.items():
        if symptom.raises and (consumer, trouble) not in known:
            still_open.append(Episode(consumer, trouble, now, symptom.summary))
            notices.append(_notice(still_open[-1], symptom, now, recovered=False))
    return still_open, notices


def _notice(episode: Episode, symptom: Symptom, now: float, *, recovered: bool) -> Notice:
    return Notice(episode, now, symptom.summary, recovered, symptom.value, symptom.threshold)
