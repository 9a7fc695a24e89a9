from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbus.domain import jsontext
from factbus.domain.event import Event, InvalidEventError
from tests.support.small_configs import ENVELOPE, SEEDED, event_of

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-02T00:00:00Z",
        "2027-01-02t00:00:00z",
        "2027-01-02 02:00:00+02:00",
        "20270102T000000Z",
        "2027-01-02T01:00+01",
        "2027-01-01T18:30:00,000-0530",
        "2027-01-02T00:00:00.000000000Z",
        "2026-W53-6T00:00:00Z",
        "2027-002T00:00:00Z",
        "2027-01-01T24:00:00Z",
    ],
)
def test_every_spelling_of_a_time_is_the_same_moment(text):
    assert event_of(timestamp=text).occurred_at == datetime(2027, 1, 2, tzinfo=UTC)


def test_a_leap_second_is_the_second_before_it():
    assert event_of(timestamp="2016-12-31T23:59:60Z").timestamp == "2016-12-31T23:59:59Z"


def test_a_version_with_a_point_is_the_same_version():
    assert event_of(version=2.0).content_hash() == event_of(version=2).content_hash()


def test_an_upper_case_uuid_is_the_same_correlation():
    assert event_of(correlation_id=ENVELOPE["correlation_id"].upper()) == event_of()


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("timestamp", "2027-01-02T12:00:00", "needs an offset"),
        ("timestamp", "2027-366T12:00:00Z", "ISO 8601"),
        ("timestamp", "9999-12-31T24:00:00Z", "ISO 8601"),
        ("correlation_id", "3f2b8c1e-5a47-1d0b-9c6e-1f7a2d4e8b90", "another version"),
        ("id", "a\r\nX-Header: 1", "control characters"),
        ("type", "agent.fail", "its type is fail"),
        ("version", True, "integer"),
        ("version", 1.5, "integer"),
        ("paylod", {}, "not a field"),
    ],
)
def test_a_broken_envelope_names_its_field(field, value, reason):
    with pytest.raises(InvalidEventError, match=f"^{field}: .*{reason}"):
        Event.parse(ENVELOPE | {field: value})


def test_a_restamped_retry_has_the_same_content():
    first = event_of(payload={"a": 1, "b": 2})
    assert (
        first.content_hash()
        == event_of(payload={"b": 2.0, "a": 1}, timestamp="2028-01-01T00:00Z").content_hash()
    )
    assert first.content_hash() != event_of(payload={"a": True, "b": 2}).content_hash()


def test_a_payload_may_have_64_levels_and_no_more():
    payload = jsontext.loads('{"a":' * 64 + "1" + "}" * 64)
    assert event_of(payload=payload).content_hash()
    with pytest.raises(InvalidEventError, match="limit of 64"):
        event_of(payload={"a": payload}).content_hash()


@SEEDED
@given(st.sampled_from([*ENVELOPE, "id", "version", "to", "$ref", "ref"]), ANY_JSON)
def test_any_envelope_is_refused_in_one_line_or_survives_the_wire(field, value):
    try:
        event = Event.parse(ENVELOPE | {field: value})
    except InvalidEventError as error:
        assert str(error).isprintable()
    else:
        assert Event.parse(jsontext.loads(jsontext.dumps(event.detail()))) == event
