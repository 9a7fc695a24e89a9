"""A request to investigate has one owner, who sees all of it and gets it in time."""

from collections.abc import Iterator

from factbus.config.problems import Problem
from factbus.domain.commands import INVESTIGATION_REQUESTED
from factbus.domain.config import Config
from factbus.domain.incident_requests import candidates, names_requests

_OBSERVED = "incident.observed"
_TERMS = {"expires_at", "completion", "required", "revision", "incident"}


def check(config: Config) -> Iterator[Problem]:
    routes = [route for route in config.ordered_routes() if route.match.covers(INVESTIGATION_REQUESTED)]
    named = [route for route in routes if names_requests(route) and route.to]
    owner_of_all = None
    for route in named:
        path = ("routes", route.name, "to")
        if len(set(route.to)) > 1:
            advice = "keep one, and let the others follow incident.observed or incident.evidence"
            yield Problem(path, "a request to investigate has one owner", advice)
        elif owner_of_all not in (None, route.to[0]):
            advice = "put routes with a filter first, and keep one without"
            yield Problem(path, f"never gets a request: {owner_of_all} owns them all", advice)
        if not route.match.filter():
            owner_of_all = owner_of_all or route.to[0]
    if not named and len(owners := candidates(routes)) > 1:
        first = next(route for route in routes if route.to)
        message = f"a request to investigate has one owner, so only {owners[0]} gets them"
        advice = f"choose the owner with a route for {INVESTIGATION_REQUESTED}"
        yield Problem(("routes", first.name, "to"), message, advice, warning=True)
    for route in named:
        if cut := [path for path in route.scrub if path.rpartition(".")[2] in _TERMS]:
            yield Problem(
                ("routes", route.name, "scrub"), f"the owner needs a request's {cut[0]}", "remove it"
            )
    if named and not any(route.match.covers(_OBSERVED) for route in config.routes):
        message = f"no route takes {_OBSERVED}, so a critical one waits 2 s for the catch-all"
        advice = f"add a route with `match: {{events: [{_OBSERVED}]}}` and `to: []`"
        yield Problem(("routes", named[0].name, "match"), message, advice, warning=True)
    settings = config.settings.incidents
    if settings.debounce > settings.max_wait:
        message = f"is longer than max_wait, {settings.max_wait:g} s, so it has no effect"
        yield Problem(("settings", "incidents", "debounce"), message, "raise max_wait", warning=True)
