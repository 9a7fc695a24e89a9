"""Each route names types and consumers that exist, with a filter that AWS would take."""

from collections.abc import Iterator
from functools import cache

from factbus.config.problems import Place, Problem
from factbus.domain import limits
from factbus.domain.config import Config
from factbus.domain.config.routes import Route, glob_matches
from factbus.domain.patterns import Pattern, PatternError
from factbus.domain.spelling import did_you_mean


def check(config: Config) -> Iterator[Problem]:
    if len(config.routes) > limits.ROUTES:
        message = f"there are {len(config.routes)} routes, and the limit is {limits.ROUTES}"
        yield Problem(("routes",), message, "merge some, or use a second stage")
    types = list(config.event_types)

    @cache
    def categories_of(glob: str) -> set[str]:
        return {name.partition(".")[0] for name in types if glob_matches(glob, name)}

    seen = set()
    for index, route in enumerate(config.routes):
        path = ("routes", index)
        if route.name in seen:
            yield Problem((*path, "name"), f"an earlier route is also named {route.name}", "rename one")
        seen.add(route.name)
        named = set()
        for at, glob in enumerate(route.match.events):
            if not categories_of(glob):
                message, advice = f"{glob} matches no event type", _nearest(glob, config)
                yield Problem((*path, "match", "events", at), message, advice, rests_on="categories")
            elif all(map(config.needs_clearance, categories_of(glob))):
                named |= categories_of(glob)
        yield from _consumers(config, route, path, named)
        yield from _filter(route, path)


def _nearest(glob: str, config: Config) -> str:
    if glob in config.categories:
        return f"did you mean {glob}.*?"
    wide = [f"{name}.*" for name, category in config.categories.items() if category.types]
    known = wide if glob.endswith(".*") else config.event_types
    return did_you_mean(glob, known) or "write category.type as taxonomy.yaml has it, or a glob of it"


def _consumers(config: Config, route: Route, path: Place, restricted: set[str]) -> Iterator[Problem]:
    if not route.to and not route.stop:
        yield Problem((*path, "to"), "names no consumer", "add one, or `stop: true`", warning=True)
    for at, name in enumerate(route.to):
        if name not in config.consumers:
            advice = did_you_mean(name, config.consumers) or "add it to workflow-registry.yaml"
            yield Problem((*path, "to", at), f"{name} is not a consumer", advice, rests_on="consumers")
        elif lacking := ", ".join(sorted(restricted - set(config.consumers[name].clearance))):
            advice = f"give it `clearance: [{lacking}]` in workflow-registry.yaml, or take it off this route"
            yield Problem((*path, "to", at), f"{name} has no clearance for {lacking} events", advice)


def _filter(route: Route, path: Place) -> Iterator[Problem]:
    for field, pattern in route.match.filter().items():
        try:
            Pattern({field: pattern})
        except PatternError as error:
            place = (*path, "match", *(error.place or [field]))
            yield Problem(place, "EventBridge would refuse this pattern", error.reason)
