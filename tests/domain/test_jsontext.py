import pytest

from factbus.domain import jsontext


def canonical(text):
    return jsontext.canonical(jsontext.loads(text), 64)


@pytest.mark.parametrize(
    "text",
    [
        "0.1",
        "9223372036854775807",
        "1" + "0" * 40,
        "0.10000000000000000000001",
        "1E+400",
        '{"":"\\u0000\uffff"}',
    ],
)
def test_odd_values_come_out_as_they_went_in(text):
    assert jsontext.dumps(jsontext.loads(text)).decode() == text


@pytest.mark.parametrize(
    ("one", "other"),
    [("1", "1.0"), ("0", "-0.0"), ("1e30", "1" + "0" * 30), ("1e400", "10e399"), ("0.5", "5e-1")],
)
def test_spellings_of_one_number_are_the_same_content(one, other):
    assert canonical(one) == canonical(other)


def test_numbers_that_a_float_would_confuse_are_different_content():
    assert canonical("0.1") != canonical("0.10000000000000000000001")
    assert canonical(str(10**30)) != canonical(str(10**30 + 1))


def test_an_exponent_is_not_spelled_out():
    assert len(canonical("[1e4000,1e308]")) < 20


@pytest.mark.parametrize("text", ["NaN", "{", '"\\ud800"', "[" * 100_000, "1e" + "9" * 30])
def test_what_cannot_be_carried_is_refused(text):
    with pytest.raises(jsontext.JsonError):
        jsontext.loads(text)
