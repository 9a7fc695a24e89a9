"""What declared operations do to the state file."""

import itertools
import json

import pytest

COUNT = "{increment: count}"
STATUS = "{set: 'agents.{{payload.agent}}.status', value: '{{payload.status}}'}"


def at(second):
    return f"2027-01-02T12:00:{second:02}Z"


def test_operations_take_values_from_the_event_and_the_timeline_is_bounded(conductor):
    it = conductor(
        STATUS,
        "{append: timeline, keep: 2, value: {n: '{{payload.n}}', note: '{{name}} {{payload.n}}'}}",
        "{increment: cost.usd, by: '{{payload.cost?}}'}",
        "{increment: failures, match: {events: agent.fail}}",
        "{increment: seconds, match: {events: 'agent.*', payload: {n: 2}}}",
    )
    for n, more in enumerate([{"cost": 0.1}, {}, {"cost": 0.2}]):
        assert it.send({"agent": "a.b/{{id}}", "status": [n], "n": n, **more}).kind == "completed"
    assert it.state == {
        "agents": {"a.b/{{id}}": {"status": [2]}},
        "timeline": [{"n": 1, "note": "agent.complete 1"}, {"n": 2, "note": "agent.complete 2"}],
        "cost": {"usd": 0.3},
        "seconds": 1,
    }


def test_unknown_keys_exact_numbers_the_mode_and_a_link_are_kept(conductor, tmp_path):
    it, real = conductor(COUNT), tmp_path / "real.json"
    real.write_bytes('\ufeff{"z": {"é": 0.1000000000000000000001},\r\n"count": 41}'.encode())
    real.chmod(0o664)
    it.state_file.symlink_to(real)
    it.send()
    assert real.read_text().startswith('{\n  "z": {\n    "é": 0.1000000000000000000001\n  },\n  "count": 42,')
    assert (it.state_file.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o664)


def test_no_order_of_arrival_lets_an_older_event_overwrite_a_newer_value(conductor):
    it = conductor("{set: a, value: '{{payload.whole?}}'}", "{set: a.x, value: '{{payload.x?}}'}")
    events = [
        ({"x": 1}, at(1)),
        ({"whole": {"x": 2, "y": 2}}, "2027-01-02T14:00:02+02:00"),
        ({"whole": {"x": 3, "z": 3}}, at(3)),
        ({"x": 4}, at(4)),
    ]
    for order in itertools.permutations(events):
        it.state_file.unlink(missing_ok=True)
        for payload, timestamp in order:
            it.send(payload, timestamp=timestamp)
        assert it.state == {"a": {"x": 4, "z": 3}}


def test_events_of_one_second_keep_the_order_in_which_the_bus_took_them(conductor):
    it = conductor(STATUS)
    first, second = (it.delivery({"agent": "a", "status": each}, timestamp=at(0)) for each in (1, 2))
    it.call(*second)
    it.call(*first)
    assert it.state == {"agents": {"a": {"status": 2}}}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{"count": 1,', "not valid JSON"),
        (b"", "not valid JSON"),
        (b"[]", "must hold a JSON object"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b'{"count": "many"}', "count is not a number"),
        (b'{"log": 1}', "log.all leads through a value that is not an object"),
        (b'{"log": {"all": {}}}', "log.all is not a list"),
        (b'{"_factbus": {"v": 2}}', "upgrade factbus"),
    ],
)
def test_a_file_that_cannot_take_it_is_left_untouched_until_it_is_mended(conductor, content, reason):
    it = conductor(COUNT, "{append: log.all, value: x}")
    delivery = it.delivery()
    it.state_file.write_bytes(content)
    answer = it.call(*delivery)
    assert (answer.kind, it.state_file.read_bytes()) == ("failed", content)
    assert reason in answer.detail and str(it.state_file) in answer.detail
    it.state_file.write_text("{}")
    it.call(*delivery)
    assert it.state == {"count": 1, "log": {"all": ["x"]}}


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        ({"key": "k"}, "the event has no payload.by; if it may be absent, write {{payload.by?}}"),
        ({"key": "k", "by": "s3cret"}, "is not a number"),
        ({"key": "k", "by": True}, "is not a number"),
        ({"key": "count", "by": 1e300}, "over 100 digits"),
        ({"key": "_factbus", "by": 1}, "factbus's own"),
    ],
)
def test_an_event_that_does_not_fit_is_refused_whole(conductor, payload, reason):
    it = conductor(COUNT, "{increment: '{{payload.key}}', by: '{{payload.by}}'}")
    answer = it.send(payload)
    assert (answer.kind, it.state_file.exists()) == ("refused", False)
    assert reason in answer.detail and "s3cret" not in answer.detail


def test_the_files_own_key_does_not_grow_with_deliveries(conductor):
    it = conductor(COUNT, STATUS)
    for _ in range(20):
        it.send({"agent": "a", "status": 1})
    assert len(json.dumps(json.loads(it.state_file.read_text())["_factbus"])) < 200
