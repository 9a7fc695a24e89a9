"""Compiles routes to EventBridge rules. A rule decides how fast an event comes in, never whether.

So a rule may be wider than its route, and whatever no rule takes comes in by the catch-all.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from factbus.domain import limits
from factbus.domain.config import Config
from factbus.domain.decision import Priority
from factbus.domain.event import SYSTEM_CATEGORY
from factbus.domain.patterns import Pattern, PatternError
from factbus.domain.rule_filter import bus_filter

CATCH_ALL = "factbus-catch-all"
PATTERN_CHARACTERS = 2048
_NAME_CHARACTERS = 64
_FILTER_CHARACTERS = 1700  # leaves room for the longest type's name
_PRIORITIES: tuple[Priority, ...] = ("high", "normal")


@dataclass(frozen=True)
class Rule:
    name: str
    priority: Priority
    pattern: dict[str, Any]
    description: str


def compile_rules(config: Config, budget: int = limits.RULES - 1) -> list[Rule]:
    """At most `budget` rules, by the most exact plan that fits. The catch-all is not among them."""
    if budget < 1:
        raise ValueError("the budget must allow at least one rule")
    return _named_apart(next(plan for plan in _plans(config) if len(plan) <= budget))


def _plans(config: Config) -> Iterator[list[Rule]]:
    types = [name for name in config.event_types if _travels_by_bus(name)]
    sizes = Counter(map(_category, config.event_types))
    exact: dict[Priority, list[Rule]] = {"high": [], "normal": []}
    wanted: dict[Priority, set[str]] = {"high": set(), "normal": set()}
    brought_in: set[str] = set()
    for route in sorted(config.ordered_routes(), key=lambda route: route.priority != "high"):
        names = [name for name in types if name not in brought_in and route.match.covers(name)]
        extra = bus_filter(route.match) if names else {}
        if extra and not _bus_takes(extra):
            extra = {}
        if not extra:
            brought_in.update(names)
        wanted[route.priority].update(names)
        rule = Rule(route.name, route.priority, extra, f"Brings in the events of the route {route.name}.")
        exact[route.priority] += _selecting(rule, _selectors(names, sizes))
    yield exact["high"] + exact["normal"]
    yield exact["high"] + _merged("normal", _selectors(wanted["normal"], sizes))
    wanted["normal"] -= wanted["high"]
    yield [rule for each in _PRIORITIES for rule in _merged(each, _selectors(wanted[each], sizes))]
    high, normal = ({_category(name) for name in wanted[each]} for each in _PRIORITIES)
    by_category = _merged("high", _prefixes(high))
    yield by_category + _merged("normal", _prefixes(normal - high))
    yield by_category + _merged("normal", [{"exists": True}])
    yield _merged("high", [{"exists": True}])


def _bus_takes(extra: dict[str, Any]) -> bool:
    """A valid filter can make an invalid rule, as the rule puts it inside an `$or`."""
    try:
        Pattern(extra)
    except PatternError:
        return False
    return _size(extra) <= _FILTER_CHARACTERS


def _travels_by_bus(name: str) -> bool:
    return _category(name) != SYSTEM_CATEGORY or name == f"{SYSTEM_CATEGORY}.heartbeat"


def _category(name: str) -> str:
    return name.partition(".")[0]


def _prefixes(categories: Iterable[str]) -> list[Any]:
    return [{"prefix": f"{category}."} for category in sorted(categories)]


def _selectors(names: Iterable[str], sizes: Counter[str]) -> list[Any]:
    """A prefix for each whole category, and then the other names."""
    names = sorted(names)
    whole = {
        category for category, count in Counter(map(_category, names)).items() if count == sizes[category]
    }
    return [*_prefixes(whole), *(name for name in names if _category(name) not in whole)]


def _merged(priority: Priority, selectors: list[Any]) -> list[Rule]:
    description = f"Brings in the events of the {priority}-priority routes, merged to fit the quota."
    return _selecting(Rule(f"factbus-{priority}-routes", priority, {}, description), selectors)


def _selecting(rule: Rule, selectors: list[Any]) -> list[Rule]:
    """As many copies of the rule as it takes to list these detail types."""
    groups: list[list[Any]] = []
    room = 0
    for selector in selectors:
        needed = _size(selector) + len(", ")
        if needed > room:
            groups.append([])
            room = PATTERN_CHARACTERS - _size({"detail-type": [], **rule.pattern})
        groups[-1].append(selector)
        room -= needed
    return [replace(rule, pattern={"detail-type": group, **rule.pattern}) for group in groups]


def _size(value: Any) -> int:
    return len(json.dumps(value))  # with spaces and escapes: however AWS counts, it is no more


def _named_apart(rules: list[Rule]) -> list[Rule]:
    reserved = {rule.name for rule in rules}
    taken = {CATCH_ALL}
    named = []
    for rule in rules:
        name, copy = rule.name, 1
        while name in taken or (copy > 1 and name in reserved):
            copy += 1
            name = f"{rule.name[: _NAME_CHARACTERS - len(str(copy)) - 1]}.{copy}"
        taken.add(name)
        named.append(replace(rule, name=name))
    return named
