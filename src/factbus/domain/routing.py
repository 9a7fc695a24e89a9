"""Decides which consumers get an event."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from factbus.domain import limits
from factbus.domain.config import Config
from factbus.domain.config.routes import Route
from factbus.domain.decision import Chosen, Decision, Record, Restrictions, RetryPolicy, Withheld
from factbus.domain.event import SYSTEM_CATEGORY, Event, InvalidEventError
from factbus.domain.patterns import FieldPath, Pattern
from factbus.domain.route_index import RouteIndex

_UNRESTRICTED = Restrictions()
_REMEMBERED = 4096


class Verdict(Record, frozen=True):
    route: str
    matched: bool
    reason: str


class Router:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._routes = config.ordered_routes()
        self._filter = cache(self._compile_filter)
        self._index = lru_cache(_REMEMBERED)(self._compile_index)
        self._decision = lru_cache(_REMEMBERED)(self._add_up)

    def decide(self, event: Event, inherited: Restrictions = _UNRESTRICTED) -> Decision:
        """`inherited` is what the event's cause passes on to it."""
        return self._decision(self._matched(event), event.category, inherited)

    def wants(self, event_name: str, **payload: str) -> bool:
        """Whether any route could match an event of this type, with these among its payload's fields."""
        known: dict[FieldPath, str] = {("payload", name): value for name, value in payload.items()}
        return any(each is None or each.may_match(known) for each in self._index(event_name).filters.values())

    def explain(self, event: Event) -> list[Verdict]:
        """Why each route did or did not match, in the order of evaluation."""
        matched = self._matched(event)
        return [
            Verdict(route=route.name, matched=position in matched, reason=self._why(position, event, matched))
            for position, route in enumerate(self._routes)
        ]

    def _why(self, position: int, event: Event, matched: tuple[int, ...]) -> str:
        route, pattern = self._routes[position], self._filter(position)
        if not route.match.covers(event.name):
            return f"takes only {', '.join(route.match.events)}"
        if position in matched:
            reason = "the type and the filter match" if pattern else "the type matches"
            return f"{reason}, and it stops later routes" if route.stop else reason
        if pattern is None or pattern.matches(_filtered_fields(event)):
            return f"would match, but {self._routes[matched[-1]].name} stops before it"
        if failing := pattern.failing_fields(_filtered_fields(event)):
            return f"the filter fails on {', '.join('.'.join(path) for path in failing)}"
        return "the filter's fields match only in different elements of a list"

    def _matched(self, event: Event) -> tuple[int, ...]:
        matched = []
        for position in self._index(event.name).matching(_filtered_fields(event)):
            matched.append(position)
            if self._routes[position].stop:
                break
        return tuple(matched)

    def _compile_filter(self, position: int) -> Pattern | None:
        pattern = self._routes[position].match.filter()
        return Pattern(pattern) if pattern else None

    def _compile_index(self, event_name: str) -> RouteIndex:
        covering = (at for at, route in enumerate(self._routes) if route.match.covers(event_name))
        return RouteIndex({position: self._filter(position) for position in covering})

    def _add_up(self, matched: tuple[int, ...], category: str, inherited: Restrictions) -> Decision:
        config, routes = self._config, [self._routes[position] for position in matched]
        clearance = _once(inherited.clearance, [category] if config.needs_clearance(category) else [])
        routes_to: dict[str, list[Route]] = {}
        for route in routes:
            for name in route.to:
                routes_to.setdefault(name, []).append(route)
        chosen, withheld = [], []
        for name, its_routes in routes_to.items():
            if lacking := [each for each in clearance if each not in config.consumers[name].clearance]:
                withheld.append(Withheld(consumer=name, reason=f"no clearance for {', '.join(lacking)}"))
            else:
                chosen.append(self._choose(name, its_routes, inherited))
        if len(chosen) > limits.CONSUMERS_PER_EVENT:
            raise InvalidEventError(
                f"its routes lead to {len(chosen)} consumers, and the limit is "
                f"{limits.CONSUMERS_PER_EVENT} an event; narrow them in routing-rules.yaml"
            )
        scrub = _once(inherited.scrub, *(route.scrub for route in routes))
        return Decision(
            config_version=config.version,
            routes=tuple(route.name for route in routes),
            chosen=tuple(chosen),
            withheld=tuple(withheld),
            restrictions=Restrictions(clearance=clearance, scrub=scrub),
            audit=None if category == SYSTEM_CATEGORY else config.settings.audit,
        )

    def _choose(self, name: str, routes: list[Route], inherited: Restrictions) -> Chosen:
        consumer = self._config.consumers[name]
        retry = next((route.retry for route in routes if route.retry), None)
        slas = [consumer.sla_seconds, *(route.sla_seconds for route in routes)]
        return Chosen(
            consumer=name,
            priority="high" if any(route.priority == "high" for route in routes) else "normal",
            retry=RetryPolicy(**retry.model_dump()) if retry else RetryPolicy(),
            scrub=() if consumer.privileged else _once(inherited.scrub, *(route.scrub for route in routes)),
            sla_seconds=min(filter(None, slas), default=None),
        )


def _filtered_fields(event: Event) -> dict[str, Any]:
    return {"source": event.source, "version": event.version, "payload": event.payload}


def _once(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for group in groups for each in group))
