import re
from decimal import Decimal

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbus.domain.patterns import Pattern, PatternError
from tests.support.outside_data import OUTSIDE_DATA
from tests.support.small_configs import SEEDED

RECORDED = OUTSIDE_DATA / "eventbridge-patterns"
STAFF = {"staff": [{"first": "Anna", "last": "Smith"}, {"first": "Peter", "last": "Jones", "desk": 4}]}


@pytest.mark.skipif(not RECORDED.is_dir(), reason="needs FACTBUS_TEST_DATA: see outside_data.py")
@pytest.mark.parametrize("file", sorted(RECORDED.glob("*.json5")), ids=lambda file: file.stem)
def test_the_matcher_agrees_with_aws(file):
    case = json5.loads(file.read_text(encoding="utf-8"))
    if file.stem.endswith("_EXC"):
        with pytest.raises(PatternError):
            Pattern(case["EventPattern"])
    else:
        assert Pattern(case["EventPattern"]).matches(case["Event"]) != file.stem.endswith("_NEG")


@pytest.mark.parametrize(
    ("entry", "passes", "fails"),
    [
        (1, [1, 1.0, [0, [1]]], [True, "1", [], {"a": 1}]),
        (True, [True], [1, "true"]),
        (None, [None], ["", 0]),
        (2**63 - 1, [2**63 - 1], [2**63 - 2]),
        ({"prefix": {"equals-ignore-case": "ÉA"}}, ["éab"], ["ea", 1]),
        ({"exactly": "1"}, ["1"], [1, "11"]),
        ({"suffix": ".py"}, ["a.py"], ["a.PY"]),
        ({"equals-ignore-case": "Ab"}, ["aB"], ["abc"]),
        ({"wildcard": r"a\**\\"}, ["a*\\", "a*\n\\"], ["ab\\"]),
        ({"numeric": [">", 0, "<=", 5]}, [5, Decimal("0.1000000000000000000001")], [0, True, "3", 10**400]),
        ({"cidr": "10.0.0.0/24"}, ["10.0.0.9"], ["10.0.1.9", "::1", "x", 167772161]),
        ({"anything-but": [1, 2]}, [3, None, True, [1, 3]], [1.0, [1, 2], []]),
        ({"anything-but": {"equals-ignore-case": ["a"]}}, ["b"], ["A"]),
        ({"exists": True}, [None, [1]], [[], {"a": 1}]),
        ({"exists": False}, [[], {"a": 1}], [None, [1]]),
    ],
)
def test_each_operator_takes_just_its_values(entry, passes, fails):
    pattern = Pattern({"f": [entry]})
    assert [value for value in passes + fails if pattern.matches({"f": value})] == passes


def test_fields_under_a_list_must_match_in_one_element():
    assert Pattern({"staff": {"first": ["Peter"], "last": ["Jones"]}}).matches(STAFF)
    assert not Pattern({"staff": {"first": ["Anna"], "last": ["Jones"]}}).matches(STAFF)


def test_a_field_is_absent_from_a_list_only_if_no_element_has_it():
    assert not Pattern({"staff.desk": [{"exists": False}]}).matches(STAFF)
    assert Pattern({"staff.first": ["Anna"], "staff.desk": [{"exists": False}]}).matches(STAFF)


def test_dotted_and_nested_keys_are_one_field():
    assert Pattern({"a": {"b": [1]}, "a.c": [2]}).matches({"a.b": 1, "a": {"c": 2}})


def test_or_is_one_more_condition_beside_its_siblings():
    pattern = Pattern({"a": [1], "$or": [{"b": [1]}, {"c": {"$or": [{"d": [1]}, {"e": [1]}]}}]})
    assert pattern.matches({"a": 1, "c": {"e": 1}})
    assert not pattern.matches({"a": 1})
    assert not pattern.matches({"b": 1})


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ({"a": {}}, "at least one field"),
        ({"a": [[1]]}, "another list"),
        ({"$or": [{"a": [1]}]}, "at least two"),
        ({key: {"$or": [{"x": [1]}, {"y": [1]}]} for key in "abcdefghij"}, "1000 combinations"),
        ({"a": [{"prefx": "x"}]}, "did you mean prefix"),
        ({"a": [{"prefix": "x", "suffix": "y"}]}, "exactly one key"),
        ({"a": [{"wildcard": r"\d"}]}, "backslash"),
        ({"a": [{"numeric": [">", 5, "<", 5]}]}, "bottom"),
        ({"a": [{"numeric": ["> <", 5]}]}, "comparison"),
        ({"a": [{"anything-but": [1, "1"]}]}, "not both"),
        ({"a": [{"exists": "true"}]}, "true or false"),
        ({"a": [{"cidr": "10.0.0.1/32"}]}, "list 10.0.0.1 as a value"),
        ({"a": [{"cidr": "::1/128"}]}, "single address"),
        ({"$or": [{"a": [1]}, {"b": {"prefix": ["x"]}}]}, "no field may be named prefix"),
    ],
)
def test_what_aws_refuses_is_refused_with_a_reason(pattern, reason):
    with pytest.raises(PatternError, match=reason):
        Pattern(pattern)


def test_a_wildcard_of_many_stars_ends_on_long_text():
    assert not Pattern({"f": [{"wildcard": "*a" * 200 + "*b*"}]}).matches({"f": "a" * 1_000_000})


@SEEDED
@given(st.text("ab*", max_size=6).filter(lambda glob: "**" not in glob), st.text("ab", max_size=6))
def test_a_wildcard_means_what_its_regular_expression_means(glob, text):
    expected = re.fullmatch(glob.replace("*", ".*"), text) is not None
    assert Pattern({"f": [{"wildcard": glob}]}).matches({"f": text}) == expected


KEYS = st.sampled_from(["a", "a.b", "", "$or", "prefix", "numeric", "anything-but", "exists", "cidr"])
ANY_JSON = st.recursive(
    st.sampled_from([None, True, 1, 2.5, "a", ">", "*"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=8,
)


@SEEDED
@given(ANY_JSON, ANY_JSON)
def test_any_pattern_is_refused_or_ignores_a_list_around_the_value(entry, value):
    try:
        pattern = Pattern({"f": [entry]})
    except PatternError as error:
        assert error.place[0] == "f"
    else:
        assert pattern.matches({"f": value}) == pattern.matches({"f": [value]})
