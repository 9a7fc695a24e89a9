import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbus.domain.patterns import Pattern
from factbus.domain.routing import Router
from factbus.domain.rules import compile_rules
from tests.support.small_configs import SEEDED, TYPES, config_of, event_of, route

NAMES = [f"{category}.{kind}" for category, kinds in TYPES.items() for kind in kinds]


def on_the_bus(event):
    """Each form in which a producer may send it."""
    detail = event.detail()
    forms = [detail, {k: v for k, v in detail.items() if k != "payload"} | {"$ref": "s3://bucket/key"}]
    if event.version == 1:
        forms.append({k: v for k, v in detail.items() if k != "version"})
    return [{"source": event.source, "detail-type": event.name, "detail": form} for form in forms]


def assert_sound(config, budget, events):
    rules = compile_rules(config, budget)
    assert len({rule.name for rule in rules} - {"factbus-catch-all"}) == len(rules) <= budget
    for rule in rules:
        assert re.fullmatch(r"[\w.-]{1,64}", rule.name)
        assert len(json.dumps(rule.pattern)) <= 2048
        assert "wildcard" not in json.dumps(rule.pattern)
    patterns = [(rule.priority, Pattern(rule.pattern)) for rule in rules]
    router, priority_of = Router(config), {each.name: each.priority for each in config.routes}
    for event in events:
        for needed in {priority_of[name] for name in router.decide(event).routes}:
            for entry in on_the_bus(event):
                assert any(
                    priority in ("high", needed) and each.matches(entry) for priority, each in patterns
                )


ENTRIES = [
    "x",
    1,
    {"wildcard": "*x"},
    {"exists": False},
    {"anything-but": "x"},
    {"numeric": [">", 0]},
    "y" * 3000,
]
PLAIN = st.dictionaries(
    st.sampled_from(["a", "b.c", "b"]), st.sampled_from(ENTRIES).map(lambda e: [e]), min_size=1, max_size=2
)
ROUTES = st.fixed_dictionaries(
    {"events": st.sampled_from(["*", "agent.*", "*.push", "git.c*", "agent.fail"])},
    optional={
        "payload": PLAIN | st.fixed_dictionaries({"$or": st.lists(PLAIN, min_size=2, max_size=2)}),
        "source": st.sampled_from(["tests", {"wildcard": "t*"}, {"prefix": "other"}]),
        "version": st.sampled_from([1, 2, {"anything-but": 2}]),
        "priority": st.just("high"),
        "stop": st.booleans(),
    },
)
PAYLOADS = [{}, {"a": "x"}, {"a": 1, "b": {"c": "x"}}, {"b": [{"c": 1}, "x"]}, {"a": "x", "b.c": 1}]
EVENTS = [
    event_of(name, each, version=version) for name in NAMES[:4] for each in PAYLOADS for version in (1, 2)
]


@SEEDED
@given(st.lists(ROUTES, max_size=6), st.sampled_from([90, 90, 3, 2, 1]))
def test_whatever_a_route_matches_comes_in_by_a_rule_of_at_least_its_priority(routes, budget):
    assert_sound(config_of(*(route(f"r{at}", **each) for at, each in enumerate(routes))), budget, EVENTS)


@pytest.mark.parametrize("budget", [90, 10, 3, 1])
def test_a_thousand_routes_fit_the_quotas(budget):
    types = {f"category{number}": [f"a_rather_long_type_{n}" for n in range(10)] for number in range(100)}
    names = [f"{category}.{kind}" for category, kinds in types.items() for kind in kinds]
    routes = [
        route(f"r{at}", name, payload={"n": at}, priority="normal" if at % 3 else "high")
        for at, name in enumerate(names)
    ]
    events = [event_of(name, {"n": at}) for at, name in enumerate(names) if at % 37 == 0]
    assert_sound(config_of(*routes, types=types), budget, events)


def test_a_rule_has_its_routes_name_and_keeps_out_what_the_filter_does():
    [rule] = compile_rules(config_of(route("bad", "agent.fail", payload={"a": "x"}, priority="high")))
    assert (rule.name, rule.priority) == ("bad", "high")
    for event in (event_of(payload={"a": "y"}), event_of("agent.complete", {"a": "x"})):
        assert not Pattern(rule.pattern).matches(on_the_bus(event)[0])


@pytest.mark.parametrize("field", ["prefix", "network.cidr", "regex"])
def test_a_field_that_aws_reserves_inside_or_is_left_to_ingest(field):
    config = config_of(route("odd", "agent.fail", payload={field: "x"}))
    assert [rule.pattern for rule in compile_rules(config)] == [{"detail-type": ["agent.fail"]}]
    assert Router(config).decide(event_of(payload={field: "x"})).routes == ("odd",)


def test_a_type_that_is_already_brought_in_is_left_out_of_later_rules():
    config = config_of(route("one", "agent.fail"), route("rest", "agent.*"), route("none", "agent.*"))
    rules = {rule.name: rule.pattern["detail-type"] for rule in compile_rules(config)}
    assert rules == {"one": ["agent.fail"], "rest": ["agent.complete"]}


def test_of_the_system_events_only_the_heartbeat_has_a_rule():
    [rule] = compile_rules(config_of(route("factbus-catch-all", "system.*")))
    assert (rule.name, rule.pattern) == ("factbus-catch-all.2", {"detail-type": ["system.heartbeat"]})
