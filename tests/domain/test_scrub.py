import copy

import pytest

from factbus.domain.scrub import scrubbed


@pytest.mark.parametrize(
    ("payload", "path", "left"),
    [
        ({"a": 1, "ab": 2}, "a", {"ab": 2}),
        ({"a": [[{"b": 1, "c": 2}], 3, {"b": 4}]}, "a.b", {"a": [[{"c": 2}], 3, {}]}),
        ({"a.b": 1, "a": {"b": 2}, "a.b.c": 3, "a.bc": 4}, "a.b", {"a": {}, "a.bc": 4}),
        ({"a.b": {"c": 1}, "a": {"b.c": 2}}, "a.b.c", {"a.b": {}, "a": {}}),
        ({"x": {"a": 1}, "a": "text"}, "a.b", {"x": {"a": 1}, "a": "text"}),
        (
            {"a": {"b": 1}, "x": [{"a": {"a": {"b": 2}}, "b": 3}]},
            "**.a.b",
            {"a": {}, "x": [{"a": {"a": {}}, "b": 3}]},
        ),
        ({"x.a": 1, "xa": 2}, "**.a", {"xa": 2}),
    ],
)
def test_a_path_is_removed_however_it_is_spelled_and_the_input_is_kept(payload, path, left):
    before = copy.deepcopy(payload)
    assert scrubbed(payload, [path]) == left
    assert payload == before
