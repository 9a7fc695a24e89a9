"""The end of a delivery, as an event."""

import pytest

from tests.n8n.fake_n8n import from_workflow
from tests.support.deployed import event

COMPLETED, FAILED = "system.delivery_completed", "system.delivery_failed"


def route(to, events, of=None, **fields):
    match = {"events": [events], "payload": {"consumer": [of]} if of else None}
    return {
        "name": f"{to}-{events.strip('*')}-{of}",
        "match": match,
        "to": [to],
        "retry": {"attempts": 1},
        **fields,
    }


@pytest.fixture
def wire(flow, n8n):
    def deploy(*routes, cleared=(), **fields):
        names = {each["to"][0] for each in routes} - {"flow"}
        hooks = {
            name: {
                "type": "webhook",
                "url": f"{n8n.url}/{name}",
                "clearance": ["security"] * (name in cleared),
            }
            for name in names
        }
        flow(routes=routes, consumers=hooks, **fields)

    return deploy


def heard(n8n, listener):
    return sorted(call.json["payload"]["consumer"] for call in n8n.calls(f"/{listener}"))


def test_a_result_is_published_in_its_causes_correlation(bus, n8n, wire):
    wire(route("next", COMPLETED))
    n8n.answer("/webhook/flow", from_workflow({"total": 3}))
    bus.put(cause := event())
    bus.run()
    [call] = n8n.calls("/next")
    assert (call.json["correlation_id"], call.json["causation_id"]) == (cause["correlation_id"], cause["id"])
    assert (call.json["payload"]["result"], call.json["payload"]["event"]) == ({"total": 3}, "test.ping")


def test_no_outcome_is_made_that_no_route_wants(bus, n8n, wire):
    wire(route("next", FAILED), route("next", COMPLETED, of="another"))
    bus.put(event())
    bus.run()
    assert [fact.event.name for fact in bus.stack.facts.between(None, None)] == ["test.ping"]


def test_a_result_past_the_limit_is_replaced_whole(bus, n8n, wire):
    wire(route("next", COMPLETED))
    n8n.answer("/webhook/flow", n8n.acknowledging("success", output={"text": "x" * 20_000}))
    bus.put(event())
    bus.run(3)
    assert n8n.calls("/next")[0].json["payload"]["result"] == {"truncated": True, "limit_bytes": 16384}


@pytest.mark.parametrize("answers", ["at its end", "early"])
def test_an_echo_keeps_the_causes_clearance_and_scrub_and_holds_no_secret(bus, n8n, wire, answers):
    bus.stack.secrets.put("token", "a-long-token", overwrite=True)
    wire(
        route("flow", "security.*", scrub=["findings.path"]),
        route("cleared", COMPLETED),
        route("public", COMPLETED),
        cleared=["cleared"],
        clearance=["security"],
        privileged=True,
        auth={"header": "X-Token", "secret": "token"},
    )

    def echo(call):
        return from_workflow({"headers": call.headers, "body": call.json})

    n8n.answer("/webhook/flow", n8n.acknowledging("success") if answers == "early" else echo)
    bus.put(event("security.finding", {"findings": [{"path": "/etc/keys", "line": 3}]}))
    bus.run()
    bus.restart_functions()
    bus.run(3)
    result = n8n.calls("/cleared")[0].json["payload"]["result"]
    assert result["body"]["payload"] == {"findings": [{"line": 3}]}
    assert result["headers"]["x-token"] == result["headers"]["webhook-signature"] == "[secret]"
    assert n8n.calls("/public") == []


def test_observers_hear_each_step_of_a_chain_once_and_not_each_other(bus, n8n, wire):
    wire(
        route("b", COMPLETED, of="flow"),
        route("c", COMPLETED, of="b"),
        route("log", COMPLETED),
        route("costs", COMPLETED),
    )
    bus.put(event())
    bus.run(3)
    assert (heard(n8n, "b"), heard(n8n, "c")) == (["flow"], ["b"])
    assert heard(n8n, "log") == heard(n8n, "costs") == ["b", "c", "flow"]


def test_two_routes_that_feed_each_other_stop_after_one_round(bus, n8n, wire):
    wire(route("log", COMPLETED), route("pager", FAILED))
    n8n.answer("/log", 500)
    bus.put(event())
    bus.run(3)
    assert (heard(n8n, "log"), heard(n8n, "pager")) == (["flow", "pager"], ["log"])
    assert n8n.calls("/pager")[0].json["payload"]["reason"] == "HTTP 500"


def test_a_delivery_whose_outcome_no_filter_could_take_costs_no_chore(bus, n8n, wire):
    wire(route("other", "test.ping"), route("next", COMPLETED, of="other"))
    bus.put(sent := event("test.ping"))
    bus.run()
    assert not bus.delivery(sent, "flow").wants_outcome
    assert bus.delivery(sent, "other").wants_outcome
    assert heard(n8n, "next") == ["other"]
