"""The quick path may only accept what the full validation accepts, with the same meaning."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from factbus import Event
from factbus.cli import quick
from factbus.cli.app import build_app
from factbus.cli.commands import emit, hook
from factbus.domain import jsontext
from factbus.producing.envelope import completed, named
from factbus.producing.plain import plain_detail, plain_json
from tests.support.small_configs import SEEDED

seeded = settings(SEEDED, max_examples=300)
VALID = completed({**named("git.push"), "payload": {}}, "tests")
values = st.one_of(
    st.text(st.characters(), max_size=4),
    st.integers(),
    st.booleans(),
    st.uuids().map(str),
    st.sampled_from(["x" * 257, "2027-02-30T00:00:00Z", "2027-01-02T00:00:00", "push\n", {"a": "\ud800"}]),
)


@seeded
@given(st.sampled_from([*VALID, "version", "to", "$ref", "unknown"]), values)
def test_a_plain_event_is_a_valid_event(field, value):
    assert plain_detail(VALID)
    if text := plain_detail(VALID | {field: value}):
        assert Event.parse(jsontext.loads(text)).detail()[field] == value


@seeded
@given(st.from_regex(r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?(e-?[0-9]{1,3})?", fullmatch=True))
def test_a_plain_number_keeps_its_value(text):
    if (value := plain_json(text)) is not None:
        assert jsontext.loads(json.dumps(value)) == jsontext.loads(text)


def test_every_option_in_the_help_means_the_same_on_the_quick_path():
    from typer.main import get_command

    for name, command in {"emit": emit.command, "hook": hook.command}.items():
        full = get_command(build_app(name)).commands[name]
        for option in (parameter for parameter in full.params if parameter.opts[0].startswith("--")):
            words = ["git", option.opts[0], *([] if option.is_flag else ["7"])]
            expected = full.make_context(name, list(words)).params[option.name]
            assert quick.parse(command, words)[1] == {option.name: expected}
