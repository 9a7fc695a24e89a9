"""Routes that can never match, and types that fan out past the limit."""

from collections.abc import Iterator
from typing import Any

from factbus.config.problems import Problem
from factbus.domain import limits
from factbus.domain.config import Config
from factbus.domain.config.routes import Route
from factbus.domain.config.taxonomy import EventType
from factbus.domain.patterns import FieldPath, Pattern, PatternError
from factbus.domain.patterns.parse import Condition
from factbus.domain.spelling import did_you_mean

_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "null"}


def check(config: Config) -> Iterator[Problem]:
    types = config.event_types
    stopped_by: dict[str, str] = {}
    reached: dict[str, set[str]] = {name: set() for name in types}
    for route in config.ordered_routes():
        covered = [name for name in types if route.match.covers(name)]
        live = [name for name in covered if name not in stopped_by]
        filtered = route.match.filter()
        if covered and not live:
            message = f"can never match: {stopped_by[covered[0]]} stops its events first"
            yield Problem(("routes", route.name), message, "give it a lower `order`", warning=True)
        elif live and filtered and (reason := _never(filtered, [types[name] for name in live])):
            yield Problem(("routes", route.name, "match"), f"can never match: {reason}", warning=True)
        if route.stop and not filtered:
            stopped_by |= dict.fromkeys(live, route.name)
        yield from _fan_out(config, route, live, reached)


def _fan_out(
    config: Config, route: Route, live: list[str], reached: dict[str, set[str]]
) -> Iterator[Problem]:
    """A filtered route adds to what every event of the type reaches only when its filter passes."""
    filtered = bool(route.match.filter())
    over = []
    for name in live if len(config.consumers) > limits.CONSUMERS_PER_EVENT else ():
        category = name.partition(".")[0]
        cleared = {
            each
            for each in config.consumers.keys() & route.to
            if not config.needs_clearance(category) or category in config.consumers[each].clearance
        }
        if len(reached[name]) <= limits.CONSUMERS_PER_EVENT < len(reached[name] | cleared):
            over.append(name)
        if not filtered:
            reached[name] |= cleared
    if over:
        message = f"takes {over[0]} past the limit of {limits.CONSUMERS_PER_EVENT} consumers an event"
        yield Problem(("routes", route.name, "to"), message, "narrow its routes", warning=filtered)


def _never(filtered: dict[str, Any], types: list[EventType]) -> str | None:
    """Why no valid event of these types passes the filter, where their schemas show it."""
    try:
        alternatives = Pattern(filtered).alternatives
    except PatternError:
        return None
    first = None
    for version, payload in (each for event_type in types for each in event_type.schemas.items()):
        fields = {"source": {"type": "string"}, "version": {"enum": [version]}, "payload": payload}
        for alternative in alternatives:
            reasons = (_clash(path, each, {"properties": fields}) for path, each in alternative.items())
            if not (reason := next(filter(None, reasons), None)):
                return None
            first = first or reason
    return first


def _clash(path: FieldPath, condition: Condition, schema: Any) -> str | None:
    field = ".".join(path)
    if condition.may_be_absent:
        return None
    for key in path:
        properties = schema.get("properties", {})
        if not isinstance(properties, dict) or any("." in each for each in properties):
            return None
        if key not in properties:
            closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
            return f"the schema allows no {field}; {did_you_mean(key, properties)}" if closed else None
        schema = properties[key]
        while isinstance(schema, dict) and schema.get("type") == "array" and "prefixItems" not in schema:
            schema = schema.get("items")
        if not isinstance(schema, dict):
            return None
    allowed = schema.get("enum")
    if isinstance(allowed, list) and all(type(each) in _JSON_TYPES for each in allowed):
        listed = ", ".join(map(str, allowed))
        return None if any(map(condition.accepts, allowed)) else f"{field} is always one of: {listed}"
    kinds = ["number" if each == "integer" else each for each in _types_of(schema)]
    if not kinds or any(each not in _JSON_TYPES.values() for each in kinds) or condition.tests:
        return None
    if any(_JSON_TYPES[type(each)] in kinds for each in condition.written):
        return None
    return f"{field} is always a {' or '.join(kinds)}; check the quotes around the filter's values"


def _types_of(schema: dict[str, Any]) -> list[Any]:
    declared = schema.get("type", [])
    return declared if isinstance(declared, list) else [declared]
