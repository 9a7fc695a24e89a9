import json

import pytest

from factbus.config.event_files import EventFileError, read_events

DETAIL = {"payload": {"note": "café\u2028"}}
ONE = json.dumps(DETAIL, ensure_ascii=False)
ENTRY = {"Source": "tests", "DetailType": "agent.fail", "Detail": ONE}


def read(tmp_path, content):
    (tmp_path / "events.json").write_bytes(content)
    return read_events(tmp_path / "events.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\r\n\r\n{ONE}\r\n",
        f"[{ONE},\n{ONE}]",
        json.dumps(DETAIL, indent=2) * 2,
        json.dumps([ENTRY, ENTRY | {"Detail": DETAIL}]),
        json.dumps({"Entries": [ENTRY, ENTRY]}),
    ],
    ids=["lines", "list", "joined", "entries", "request"],
)
def test_every_form_of_file_gives_the_same_events(tmp_path, text, encoding):
    assert [each.detail for each in read(tmp_path, text.encode(encoding))] == [DETAIL, DETAIL]


def test_an_event_knows_its_line_and_its_entry(tmp_path):
    _, second = read(tmp_path, f"{ONE}\n\n{json.dumps(ENTRY)}".encode())
    assert (second.line, second.position, second.source, second.detail_type) == (3, 2, "tests", "agent.fail")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"{}\n{'a': 1}", ":2:2: not valid JSON"),
        (b'{}\n{"a": NaN}', ":2: not valid JSON: NaN"),
        (b'{}\n{"a": "caf\xe9"}', ":2: not UTF-8"),
        ("{}".encode("utf-16"), ":1: not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b" \n", "holds no event"),
    ],
    ids=["quotes", "nan", "encoding", "utf-16", "depth", "empty"],
)
def test_a_broken_file_names_the_line_and_the_cause(tmp_path, content, words):
    with pytest.raises(EventFileError, match=words):
        read(tmp_path, content)
