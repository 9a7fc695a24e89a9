"""What a config expects of its alerts can happen."""

from collections.abc import Iterator

from factbus.config.problems import Problem
from factbus.domain.alert_types import EVENTS
from factbus.domain.config import Config
from factbus.domain.vitals import Tolerance

_REVIEW_SECONDS = 60


def check(config: Config) -> Iterator[Problem]:
    timed = {name for route in config.routes if route.sla_seconds for name in route.to}
    went_quiet = EVENTS["quiet"][0]
    heard = any(route.match.covers(went_quiet) for route in config.routes)
    for name, consumer in config.consumers.items():
        path = ("consumers", name)
        if consumer.alerts.sla_compliance is not None and not consumer.sla_seconds and name not in timed:
            place, advice = (*path, "alerts", "sla_compliance"), "set sla_seconds here or on a route"
            yield Problem(place, "has no SLA to measure", advice, warning=True, rests_on="routes")
        if consumer.expect_every is None:
            continue
        if consumer.expect_every < _REVIEW_SECONDS:
            message = "is under a minute, which is how often alerts are looked for"
            yield Problem(
                (*path, "expect_every"), message, "give it a unit, such as 15m or 24h", warning=True
            )
        elif not heard and Tolerance.of(config.settings.alerts, consumer.alerts).enabled:
            message, advice = "its alert would reach no one", f"add a route for {went_quiet}"
            yield Problem((*path, "expect_every"), message, advice, warning=True, rests_on="routes")
