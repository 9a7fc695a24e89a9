"""Makes events of a request's body, and refuses what the source may not send or ingest would reject."""

from http import HTTPStatus
from uuid import uuid4

from factbus.domain.config.ingress import IngressSource
from factbus.domain.correlation import derived_correlation
from factbus.domain.event import Event, InvalidEventError, timestamp_of
from factbus.domain.judgement import Judge
from factbus.ingress.alertmanager import read_notification
from factbus.ingress.cloudevents import read_cloudevents
from factbus.ingress.github import read_delivery
from factbus.ingress.request import RefusedError, Request, read_json
from factbus.producing.envelope import given

MOST_EVENTS = 1000


class Vetting:
    """For one source, under one version of the config."""

    def __init__(self, judge: Judge, name: str) -> None:
        self._judge = judge
        self._source: IngressSource = judge.config.settings.ingress[name]
        self._producer = self._source.source or name

    def events_in(self, request: Request, now: float) -> list[Event]:
        """All of them or none, so that a sender can mend a batch and send it again whole."""
        drafts = self._drafts(request)
        if len(drafts) > MOST_EVENTS:
            reason = f"the body holds {len(drafts):,} events, and the limit is {MOST_EVENTS:,}"
            raise RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)
        events = []
        for at, draft in enumerate(drafts):
            try:
                events.append(self._vetted(self._completed(draft, now)))
            except (InvalidEventError, RefusedError) as error:
                status = error.status if isinstance(error, RefusedError) else HTTPStatus.UNPROCESSABLE_ENTITY
                where = f"event {at + 1}: " if len(drafts) > 1 else ""
                raise RefusedError(status, f"{where}{error}") from None
        return events

    def _drafts(self, request: Request) -> list[object]:
        match self._source.type:
            case "github":
                return [*read_delivery(request)]
            case "alertmanager":
                return [*read_notification(request, self._source)]
            case "cloudevents":
                return [*read_cloudevents(request, self._producer, self._judge.config.categories)]
        body = read_json(request.body)
        return body if isinstance(body, list) else [body]

    def _completed(self, draft: object, now: float) -> Event:
        if not isinstance(draft, dict):
            return Event.parse(draft)
        fields = {
            "id": str(uuid4()),
            "source": self._producer,
            "timestamp": timestamp_of(now),
            **given(draft),
        }
        return Event.parse(
            {"correlation_id": derived_correlation(f"{self._producer}\n{fields['id']}"), **fields}
        )

    def _vetted(self, event: Event) -> Event:
        if event.source != self._producer:
            reason = f"source: this secret speaks only for {self._producer}; send that, or leave it out"
            raise RefusedError(HTTPStatus.FORBIDDEN, reason)
        if not self._source.may_produce(event.name):
            reason = f"type: this source may not produce {event.name}; add it to the source's `events`"
            raise RefusedError(HTTPStatus.FORBIDDEN, reason)
        if event.ref is not None:
            raise InvalidEventError("$ref: is not taken over HTTP; send the payload itself")
        event.content_hash()  # refuses a payload that is nested too deeply
        self._judge.decide(event)
        return event
