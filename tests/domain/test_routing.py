import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbus.domain.decision import Chosen, Restrictions, RetryPolicy
from factbus.domain.event import InvalidEventError
from factbus.domain.patterns import Pattern
from factbus.domain.routing import Router
from tests.support.small_configs import SEEDED, config_of, event_of, route

GUARDED = {"a": {}, "b": {"clearance": "security"}, "c": {"clearance": "security", "privileged": True}}


def test_an_unrouted_event_still_has_a_decision():
    config = config_of(route("r", "git.*"), audit="b")
    decision = Router(config).decide(event_of())
    assert (decision.config_version, decision.routes, decision.audit) == (config.version, (), "b")


def test_routes_run_by_order_then_as_written_until_one_stops():
    router = Router(
        config_of(
            route("third", "*", stop=True),
            route("never", "*"),
            route("second", "agent.*", order=20),
            route("first", "*.fail", order=10),
            route("filtered", "*", payload={"x": 1}, order=1, stop=True),
        )
    )
    assert router.decide(event_of()).routes == ("first", "second", "third")
    reasons = {verdict.route: verdict.reason for verdict in router.explain(event_of())}
    assert reasons["filtered"] == "the filter fails on payload.x"
    assert reasons["never"] == "would match, but third stops before it"


def test_several_routes_to_one_consumer_make_one_delivery():
    config = config_of(
        route("plain", "*", scrub="x", sla_seconds=9),
        route("urgent", "*", priority="high", retry={"attempts": 5}, scrub=["y", "x"]),
        route("patient", "*", retry={"attempts": 9}, sla_seconds=4),
        consumers={"a": {"sla_seconds": 6}},
    )
    assert Router(config).decide(event_of()).chosen == (
        Chosen(consumer="a", priority="high", retry=RetryPolicy(attempts=5), scrub=("x", "y"), sla_seconds=4),
    )


def test_security_events_are_withheld_from_the_uncleared():
    router = Router(config_of(route("all", "*", list(GUARDED), scrub="x"), consumers=GUARDED))
    decision = router.decide(event_of("security.alert"))
    assert [(each.consumer, each.scrub) for each in decision.chosen] == [("b", ("x",)), ("c", ())]
    assert [(each.consumer, each.reason) for each in decision.withheld] == [
        ("a", "no clearance for security")
    ]
    assert decision.restrictions == Restrictions(clearance=("security",), scrub=("x",))


def test_an_outcome_keeps_the_restrictions_of_its_cause():
    router = Router(config_of(route("all", "*", list(GUARDED), scrub="x"), consumers=GUARDED))
    assert len(router.decide(event_of()).chosen) == 3
    decision = router.decide(event_of(), Restrictions(clearance=("security",), scrub=("y",)))
    assert [(each.consumer, each.scrub) for each in decision.chosen] == [("b", ("y", "x")), ("c", ())]
    assert decision.restrictions == Restrictions(clearance=("security",), scrub=("y", "x"))


def test_system_events_must_be_asked_for_and_are_never_audited():
    router = Router(config_of(route("wide", ["*", "*.*", "s*"]), route("own", "system.sla_*"), audit="b"))
    decision = router.decide(event_of("system.sla_violated"))
    assert (decision.routes, decision.audit) == (("own",), None)
    assert router.wants("system.sla_recovered")
    assert not router.wants("system.heartbeat")


def test_source_and_version_take_patterns():
    router = Router(config_of(route("r", "*", source={"prefix": "ci-"}, version={"numeric": [">=", 2]})))
    assert router.decide(event_of(source="ci-1", version=2)).routes == ("r",)
    assert not router.decide(event_of(source="ci-1")).routes
    assert not router.decide(event_of(version=2)).routes


def test_fan_out_past_the_limit_is_refused_by_name():
    names = [f"c{number}" for number in range(65)]
    routes = route("most", "*", names[:64]), route("one-more", "git.*", names[64])
    router = Router(config_of(*routes, consumers={name: {} for name in names}))
    assert len(router.decide(event_of()).chosen) == 64
    with pytest.raises(InvalidEventError, match="limit is 64"):
        router.decide(event_of("git.push"))


ALL_VALUES = [0, 1, 1.0, 1.5, 2, True, "1", "ab", "ba", "", None]
ALL_OPERATORS = [
    {"exists": False},
    *({affix: text} for affix in ("prefix", "suffix") for text in ("", "a", "ab")),
    *({"wildcard": glob} for glob in ("", "*", "a*", "*a", "ab", "a*b")),
    *({"numeric": [sign, 1]} for sign in ("=", "<", "<=", ">", ">=")),
    {"numeric": [">=", 1, "<=", 2]},
]
VALUES, OPERATORS = st.sampled_from(ALL_VALUES), st.sampled_from(ALL_OPERATORS)
FIELDS = st.sampled_from(["a", "b", "a.b"])
ENTRIES = st.lists(VALUES | OPERATORS, min_size=1, max_size=2)
PLAIN = st.dictionaries(FIELDS, ENTRIES, min_size=1)
FILTERS = PLAIN | st.fixed_dictionaries({"$or": st.lists(PLAIN, min_size=2, max_size=2)})
NESTED = st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(FIELDS, inner), max_leaves=4)


def assert_indexed_as_tried(filters, payload):
    config = config_of(*(route(f"r{at}", "*", payload=each) for at, each in enumerate(filters)))
    expected = tuple(f"r{at}" for at, each in enumerate(filters) if Pattern(each).matches(payload))
    assert Router(config).decide(event_of(payload=payload)).routes == expected


def test_the_index_passes_over_no_operator_that_fits():
    filters = [{"a": [entry]} for entry in [*ALL_OPERATORS, *ALL_VALUES]]
    for value in ALL_VALUES:
        assert_indexed_as_tried(filters, {"a": value})


@SEEDED
@given(st.lists(FILTERS, max_size=6), st.dictionaries(FIELDS, NESTED))
def test_the_index_finds_what_trying_every_filter_finds(filters, payload):
    assert_indexed_as_tried(filters, payload)
