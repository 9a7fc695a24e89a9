"""A scrub path that is written wrongly removes nothing, and the field would leak in silence."""

import difflib
import re
from collections.abc import Iterator

from factbus.config.problems import Problem
from factbus.domain.config import Config
from factbus.domain.config.routes import Route
from factbus.domain.scrub import ANY_DEPTH

_FOREIGN = re.compile(r"[*\[\],]|^[$/]\W|^/|^\.|\.\.|\.$|^\s|\s$|^$")
_ADVICE = "write one path of keys joined by dots, as findings.path; it passes through lists by itself"


def check(config: Config) -> Iterator[Problem]:
    for index, route in enumerate(config.routes):
        declared = declared_fields(config, route) if route.scrub else set()
        for at, path in enumerate(route.scrub):
            place, first = ("routes", index, "scrub", at), path.partition(".")[0]
            if _FOREIGN.search(path.removeprefix(ANY_DEPTH)):
                yield Problem(place, f"{path} is not a payload path", _ADVICE)
            elif path.startswith("payload.") and first not in declared:
                advice = f"write {path.removeprefix('payload.')}, or declare a field `payload` in the schema"
                yield Problem(place, "a scrub path starts inside the payload", advice, rests_on="categories")
            elif any(part.isdigit() for part in path.split(".")):
                yield Problem(place, "a number names a key, not a list's element", _ADVICE, warning=True)
            elif first not in declared and (near := difflib.get_close_matches(first, declared, 1, 0.85)):
                message = f"no schema of this route has {first}"
                yield Problem(place, message, f"did you mean {near[0]}?", warning=True)


def declared_fields(config: Config, route: Route) -> set[str]:
    return {
        field
        for name, event_type in config.event_types.items()
        if route.match.covers(name)
        for schema in event_type.schemas.values()
        if isinstance(schema.get("properties"), dict)
        for field in schema["properties"]
    }
