"""Who gets in, and what an answer promises."""

import base64
import codecs
import json

import pytest
from botocore.exceptions import ClientError

from factbus.ingress.endpoint import MOST_BODY_BYTES
from factbus.ingress.function_url import request_of, result_of
from factbus.operations.apply import NeedsDeployError
from tests.ingress.conftest import SETTINGS, SOURCES
from tests.support.fake_aws import aws_error

DONE = {"id": "run-1", "category": "agent", "type": "complete", "payload": {"agent": "builder"}}


def test_a_resent_event_is_one_fact_in_one_correlation(door):
    first, second = door.post("ci", DONE), door.post("ci", codecs.BOM_UTF8 + json.dumps(DONE).encode())

    [event] = door.delivered()
    assert (first.status, second.status) == (202, 202)
    assert event["correlation_id"] == first.events[0]["correlation_id"] == second.events[0]["correlation_id"]
    assert (event["id"], event["source"], event["payload"]) == ("run-1", "ci", DONE["payload"])


def test_events_without_an_id_are_never_taken_for_one(door):
    assert door.post("ci", [{**DONE, "id": None}] * 2).status == 202
    assert len(door.delivered()) == 2


def test_without_its_own_secret_no_source_has_its_body_read(door):
    for name in SOURCES:
        for secret in ("", "wrong", "välue", "value-of-ci" if name != "ci" else "value-of-cloud"):
            assert door.post(name, b"{ not json", secret=secret).status == 401, (name, secret)
    assert door.post("ci", DONE, {"Authorization": "Basic value-of-ci"}).status == 401
    assert door.delivered() == []


def test_a_source_whose_secret_is_not_set_is_closed(door):
    door.bus.clients["ssm"].delete_parameter(Name="/factbus/dev/ci-secret")
    answer = door.post("ci", DONE, secret="")
    assert answer.status == 503 and "secret is not set" in answer.error


def test_a_bad_request_is_told_its_cause_and_publishes_nothing(door):
    deep = json.loads('{"a":' * 70 + "1" + "}" * 70)
    for body, status, cause in [
        (b"", 400, "not valid JSON"),
        (b'{"id": "\xff"}', 400, "not valid JSON"),
        (b"7", 422, "must be a JSON object"),
        ({**DONE, "colour": "red"}, 422, "colour: is not a field"),
        ({**DONE, "type": "complet"}, 422, "did you mean agent.complete?"),
        (
            {**DONE, "payload": {"cost_usd": "private"}},
            422,
            "payload.cost_usd: must be of type null or number",
        ),
        ({**DONE, "payload": deep}, 422, "limit of 64 levels"),
        ({**DONE, "payload": None, "$ref": "s3://payloads/x"}, 422, "$ref: is not taken"),
        ({**DONE, "category": "git", "type": "push"}, 403, "may not produce git.push"),
        ({**DONE, "source": "github"}, 403, "speaks only for ci"),
        ([DONE, {**DONE, "version": 9}], 422, "event 2: version"),
        ([DONE] * 1001, 413, "the limit is 1,000"),
        (b" " * (MOST_BODY_BYTES + 1), 413, "limit of 4 MiB"),
    ]:
        answer = door.post("ci", body)
        assert answer.status == status and cause in answer.error and "private" not in answer.error, answer
    assert door.post("ci", DONE, {"Content-Encoding": "gzip"}).status == 415
    assert door.post("ci", DONE, method="GET").status == 405
    assert door.post("nobody", DONE).status == 404
    assert door.delivered() == []


@pytest.mark.parametrize(
    ("call", "code"),
    [("put_events", "InternalException"), ("describe_event_bus", "ResourceNotFoundException")],
)
def test_there_is_no_2xx_unless_the_bus_has_the_event(door, call, code):
    def fail(**_):
        raise ClientError({"Error": {"Code": code}}, call)

    setattr(door.bus.clients["events"], call, fail)
    answer = door.post("ci", DONE)
    assert answer.status == 503 and "send it again" in answer.error


def test_a_deleted_config_is_named_in_the_log_and_not_to_the_caller(door, caplog):
    door.bus.clients["s3"].fail("get_object", aws_error("AccessDenied"))
    answer = door.post("ci", DONE)
    assert answer.status == 503 and "s3://" not in answer.error
    assert "has been deleted" in caplog.records[-1].reason and "factbus apply" in caplog.records[-1].reason


def test_a_large_payload_and_its_numbers_arrive_as_sent(door):
    payload = b'{"text":"%s","n":0.12345678901234567890123}' % (b"x" * 2_000_000)
    assert door.post("ci", b'{"category":"agent","type":"complete","payload":%s}' % payload).status == 202
    door.delivered()
    assert payload in door.receiver.calls("/all")[0].body


def test_what_a_source_may_produce_is_hot_reloaded_but_a_new_source_needs_a_deploy(door):
    sources, push = SETTINGS["ingress"], {**DONE, "category": "git", "type": "push"}
    assert door.post("ci", push).status == 403
    door.bus.apply(settings={"ingress": sources | {"ci": sources["ci"] | {"events": ["git.*"]}}})
    assert door.post("ci", push).status == 202
    with pytest.raises(NeedsDeployError, match=r"settings\.ingress\.new"):
        door.bus.apply(settings={"ingress": sources | {"new": {"type": "github", "secret": "new"}}})


def test_a_function_url_passes_the_body_as_text_or_base64(door):
    text = json.dumps({**DONE, "payload": {"agent": "zoë"}}, ensure_ascii=False)
    call = {
        "rawPath": "/ci/",
        "headers": {"Authorization": "bearer value-of-ci"},
        "requestContext": {"http": {"method": "POST"}},
    }
    for body in ({"body": text}, {"body": base64.b64encode(text.encode()).decode(), "isBase64Encoded": True}):
        assert result_of(door.endpoint.answer(request_of(call | body)))["statusCode"] == 202
    assert [event["payload"] for event in door.delivered()] == [{"agent": "zoë"}]
