"""Each HTTP source has a secret of its own, and says what it may do in terms that exist."""

from collections.abc import Iterator

from factbus.config.problems import Place, Problem
from factbus.domain.config import Config
from factbus.domain.config.ingress import MAPPED_EVENTS, IngressSource
from factbus.domain.config.routes import glob_matches
from factbus.domain.config.webhook import HttpConsumer
from factbus.domain.event import SYSTEM_CATEGORY, SYSTEM_SOURCE
from factbus.domain.firing import SCHEDULE_SOURCE
from factbus.domain.names import DEFAULT_SIGNING_SECRET
from factbus.domain.spelling import did_you_mean

MOST_SOURCES = 25  # each is named in the function's policy, which holds 10,240 characters
_ONLY_FOR = {"consumers": "reports", "incident_labels": "alertmanager", "severities": "alertmanager"}


def check(config: Config) -> Iterator[Problem]:
    sources = config.settings.ingress
    if len(sources) > MOST_SOURCES:
        message = f"there are {len(sources)} sources, and the limit is {MOST_SOURCES}"
        yield Problem(("settings", "ingress"), message, "remove some, or use a second stage")
    holders = {secret: name for name, each in config.consumers.items() for secret in each.secret_names}
    holders[DEFAULT_SIGNING_SECRET] = "every consumer"
    for name, source in sources.items():
        path = ("settings", "ingress", name)
        if holder := holders.get(source.secret):
            message = f"is also the secret of {holder}, who could then speak as {name}"
            yield Problem((*path, "secret"), message, "give each source a secret of its own")
        holders[source.secret] = name
        if (source.source or name) in (SYSTEM_SOURCE, SCHEDULE_SOURCE):
            yield Problem(path, "would publish as the stack itself", "choose another name, or set `source`")
        for key, only in _ONLY_FOR.items():
            if key in source.model_fields_set and source.type != only:
                yield Problem((*path, key), f"is only for type {only}", "remove it")
        yield from (_reporter if source.type == "reports" else _producer)(path, source, config)


def _producer(path: Place, source: IngressSource, config: Config) -> Iterator[Problem]:
    if not source.globs:
        yield Problem((*path, "events"), "is required", "list the types that it may produce, such as [git.*]")
    declared = [name for name in config.event_types if not name.startswith(f"{SYSTEM_CATEGORY}.")]
    mapped = MAPPED_EVENTS.get(source.type, ())
    for at, glob in enumerate(source.events):
        if not any(glob_matches(glob, name) for name in mapped or declared):
            message = f"{glob} matches no type that this source can produce"
            advice = did_you_mean(glob, mapped or declared)
            yield Problem((*path, "events", at), message, advice, rests_on="categories")
    if missing := [name for name in mapped if source.may_produce(name) and name not in declared]:
        message = f"produces {', '.join(missing)}, which the taxonomy lacks"
        yield Problem(path, message, "add them to taxonomy.yaml, or narrow `events`", rests_on="categories")


def _reporter(path: Place, source: IngressSource, config: Config) -> Iterator[Problem]:
    if source.events:
        yield Problem((*path, "events"), "a source of reports produces no events", "remove it")
    if not source.consumers:
        yield Problem((*path, "consumers"), "is required", "list the consumers that it may report for")
    for at, name in enumerate(source.consumers):
        place, consumer = (*path, "consumers", at), config.consumers.get(name)
        if consumer is None:
            advice = did_you_mean(name, config.consumers) or "add it to workflow-registry.yaml"
            yield Problem(place, f"{name} is not a consumer", advice, rests_on="consumers")
        elif not (isinstance(consumer, HttpConsumer) and consumer.reports_back):
            advice = "set `reports_back: true` on it"
            yield Problem(place, f"{name} waits for no report", advice, warning=True, rests_on="consumers")
