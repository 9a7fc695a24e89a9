"""CloudEvents in and out, with the CloudEvents SDK as the other party."""

import base64
import uuid

from cloudevents.core.bindings import http
from cloudevents.core.v1.event import CloudEvent
from standardwebhooks import Webhook

from factbus.domain.signing import key_of
from tests.support.deployed import event

STRUCTURED = {"specversion": "1.0", "id": "1", "source": "/jobs", "type": "agent.complete", "data": {}}


def test_binary_structured_and_batched_forms_of_one_event_are_one_fact(door):
    correlation = str(uuid.uuid4())
    attributes = {"id": "zoë 1", "source": "/jobs", "type": "agent.complete", "correlationid": correlation}
    sent = CloudEvent({**attributes, "dataversion": 1, "datacontenttype": "application/json"}, {"agent": "a"})
    binary, structured = http.to_binary_event(sent), http.to_structured_event(sent)
    batch = {"Content-Type": "application/cloudevents-batch+json"}
    encoded = {**attributes, "specversion": "1.0", "data_base64": base64.b64encode(binary.body).decode()}
    for body, headers in [
        (binary.body, binary.headers),
        (structured.body, structured.headers),
        (b"[%s]" % structured.body, batch),
        (encoded, {}),
    ]:
        assert door.post("cloud", body, headers).status == 202

    [fact] = door.delivered()
    assert (fact["id"], fact["source"], fact["correlation_id"]) == ("/jobs#zoë 1", "cloud", correlation)
    assert (fact["type"], fact["payload"]) == ("complete", {"agent": "a"})


def test_one_id_from_two_origins_is_two_facts_and_any_correlation_holds_them_together(door):
    origins = ("/a" * 200 + "1", "/a" * 200 + "2")
    door.post("cloud", [{**STRUCTURED, "source": each, "correlationid": "order-7"} for each in origins])
    first, second = door.delivered()
    assert first["correlation_id"] == second["correlation_id"]


def test_a_type_from_elsewhere_is_a_third_party_event(door):
    door.post("cloud", {**STRUCTURED, "type": "com.example.stored", "subject": "a.png", "data": {"size": 1}})
    [fact] = door.delivered()
    assert fact["type"] == "third_party_event"
    wrapped = {"provider": "/jobs", "type": "com.example.stored", "subject": "a.png", "data": {"size": 1}}
    assert fact["payload"] == wrapped


def test_a_broken_cloudevent_is_told_its_cause(door):
    binary = {f"ce-{name}": value for name, value in STRUCTURED.items() if name != "data"}
    for body, headers, status, cause in [
        ({**STRUCTURED, "id": None}, {}, 400, "id: is required"),
        ({**STRUCTURED, "specversion": "0.3"}, {}, 400, "specversion: must be 1.0"),
        ({**STRUCTURED, "data": []}, {}, 400, "data: must be a JSON object"),
        ({**STRUCTURED, "data": None, "data_base64": "?"}, {}, 400, "is not base64"),
        ([STRUCTURED, 7], {}, 400, "event 2: a CloudEvent must be"),
        ({**STRUCTURED, "time": "noon"}, {}, 422, "must be an ISO 8601 time"),
        ({**STRUCTURED, "type": "agent.complet"}, {}, 422, "did you mean agent.complete?"),
        ({**STRUCTURED, "type": "git.push"}, {}, 403, "may not produce git.push"),
        (b"<a/>", {**binary, "Content-Type": "text/xml"}, 415, "data: must be JSON"),
        (b"{", binary, 400, "data: not valid JSON"),
    ]:
        answer = door.post("cloud", body, headers)
        assert answer.status == status and cause in answer.error, answer


def test_a_webhook_that_asks_for_cloudevents_gets_them_scrubbed_exact_and_signed(door):
    sent = event(
        "agent.fail", {"stack_trace": "private", "n": 2**70}, causation_id="cause", source="my agent"
    )
    door.bus.put(sent)
    door.delivered()

    [call] = door.receiver.calls("/portable")
    read = http.from_http_event(http.HTTPMessage(call.headers, call.body))
    assert call.headers["content-type"] == "application/cloudevents+json"
    assert (read.get_id(), read.get_source(), read.get_type()) == (sent["id"], "my%20agent", "agent.fail")
    assert (read.get_time().isoformat(), read.get_data()) == (sent["timestamp"], {"n": 2**70})
    assert read.get_extension("correlationid") == sent["correlation_id"]
    assert read.get_extension("causationid") == "cause"
    Webhook(key_of(door.bus.stack.secrets.get("signing-key"))).verify(call.body, call.headers)
