from decimal import Decimal

import pytest

from factbus.domain.event import InvalidEventError
from factbus.domain.schemas import Schemas, compile_schema
from tests.support.small_configs import config_of, event_of


def refusal(event, schema=None):
    with pytest.raises(InvalidEventError) as refused:
        Schemas(config_of(schema=schema)).validate(event)
    return str(refused.value)


def test_an_unknown_type_or_version_says_what_exists():
    assert "did you mean agent.fail?" in refusal(event_of("agent.fial"))
    assert "the taxonomy has 1, 2" in refusal(event_of(version=3))


@pytest.mark.parametrize(
    "rule",
    [
        {"type": "integer"},
        {"enum": ["low"]},
        {"const": "low"},
        {"pattern": "^x"},
        {"maxLength": 2},
        {"anyOf": [{"type": "null"}, {"maxLength": 1}]},
        {"oneOf": [{}, {}]},
        {"not": {}},
        False,
    ],
)
def test_a_refusal_names_the_path_and_never_the_value(rule):
    schema = {"properties": {"list": {"items": {"properties": {"key": rule}}}}}
    reason = refusal(event_of(payload={"list": [{}, {"key": "hunter2"}]}), schema)
    assert reason.startswith("payload.list[1].key: ")
    assert "hunter2" not in reason


def test_a_key_cannot_break_the_line_that_names_it():
    assert refusal(
        event_of(payload={"a\n\x1b": 1}), {"properties": {}, "additionalProperties": False}
    ).isprintable()


def test_numbers_are_judged_exactly():
    schema = {"properties": {"n": {"type": "integer", "maximum": 10**30}}}
    Schemas(config_of(schema=schema)).validate(event_of(payload={"n": 10**30}))
    assert "maximum" in refusal(event_of(payload={"n": 10**30 + 1}), schema)
    assert "integer" in refusal(event_of(payload={"n": Decimal("1.00000000000000000001")}), schema)


@pytest.mark.parametrize("extra", [{"severity": True}, {"severity": "3"}, {"severity": 6}, {"note": "x"}])
def test_an_observation_is_strict(extra):
    event = event_of("incident.observed", {"incident": "db", "severity": 3} | extra)
    assert refusal(event).startswith(f"payload.{next(iter(extra))}")


def test_a_schema_cannot_read_a_file(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(ValueError, match=r"other\.json"):
        compile_schema({"$ref": (tmp_path / "other.json").as_uri()})
