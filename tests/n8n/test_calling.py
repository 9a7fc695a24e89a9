"""What the answer to a call means. tests/e2e/test_n8n.py gets the same answers from a real n8n."""

import pytest

from factbus.delivery.http import Reply
from factbus.n8n.replies import read_reply
from tests.n8n.fake_n8n import NOT_REGISTERED, STARTING_PAGE, from_workflow
from tests.support.deployed import event
from tests.support.n8n_workflows import failing, responding, webhook, workflow
from tests.support.receiver import Answer

HOOK, READINESS = "/webhook/flow", "/healthz/readiness"
CANNOT_POST = Answer(404, "<!DOCTYPE html><pre>Cannot POST /webhook/flow</pre>")
SANDBOX = {"Content-Security-Policy": "sandbox"}


def sent(bus, seconds=0):
    detail = event()
    bus.put(detail)
    bus.run(seconds)
    return bus.delivery(detail, "flow")


@pytest.mark.parametrize(
    ("status", "headers", "body", "kind", "told"),
    [
        (200, {}, b"n8n is starting up. Please wait", "unreachable", "starting"),
        (503, {}, b'{"message": "Database is not ready!"}', "unreachable", "503"),
        (204, {}, b"", "refused", "Production URL"),
        (204, SANDBOX, b"", "completed", "204"),
        (200, {}, b"<!DOCTYPE html><title>Sign in</title>", "failed", "web page"),
        (200, SANDBOX, b'{"message": "Workflow was started"}', "acknowledged", ""),
        (200, SANDBOX, b'[{"execution_id": 7}]', "acknowledged", "execution 7"),
        (200, SANDBOX, b'{"executionId": "../workflows"}', "completed", "200"),
        (202, SANDBOX, b"queued", "acknowledged", ""),
        (200, SANDBOX, b'{"total": 3}', "completed", "200"),
        (200, SANDBOX, b"", "completed", "200"),
        (200, {}, b'{"message": "Webhook call received"}', "unconfirmed", "nothing ran"),
        (500, {}, b'{"code": 0, "message": "No item to return was found"}', "completed", "nothing to return"),
        (500, {}, b'{"message": "Error in workflow"}', "failed", "workflow failed"),
        (500, {}, b"No authentication data defined on node!", "refused", "credential"),
        (403, {}, b"Authorization data is wrong!", "refused", "Header Auth"),
        (403, {}, b"IP is not allowed to access the webhook!", "refused", "allowlist"),
        (413, {}, b"", "refused", "too large"),
        (404, SANDBOX, b"no such order", "failed", "404"),
    ],
)
def test_a_reply_is_read_for_what_happened(status, headers, body, kind, told):
    answer = read_reply(Reply(status, headers, body, True), 100)
    assert answer.kind == kind
    assert told in answer.detail


def test_a_500_to_a_body_over_16_mib_is_not_retried():
    reply = Reply(500, {}, b"Internal Server Error", True)
    assert read_reply(reply, 2**24).kind == "failed"
    assert "N8N_PAYLOAD_SIZE_MAX" in read_reply(reply, 2**24 + 1).detail


def test_a_start_up_spends_no_attempt_however_long_it_takes(bus, n8n, flow):
    flow()
    n8n.answer(READINESS, 503, 503, 503, 503, 200)
    n8n.answer(HOOK, STARTING_PAGE, *[CANNOT_POST] * 4, NOT_REGISTERED, from_workflow({"ok": True}))
    delivery = sent(bus, 85)
    assert (delivery.state, delivery.attempts, len(n8n.calls(HOOK))) == ("completed", 1, 7)


def test_restarts_in_quick_succession_do_not_add_up_to_a_missing_webhook(bus, n8n, flow):
    flow()
    for _ in range(3):
        n8n.answer(HOOK, NOT_REGISTERED, from_workflow())
        assert sent(bus, 20).state == "completed"


def test_every_event_for_an_unpublished_workflow_soon_ends_with_the_fix(bus, n8n, flow):
    flow()
    n8n.answer(HOOK, NOT_REGISTERED)
    bus.put(*(event() for _ in range(8)))
    bus.run(60, step=2)
    assert ["publish the workflow" in each.reason for each in bus.letters()] == [True] * 8


def test_a_test_url_is_refused_at_once(bus, n8n, flow):
    flow(url=f"{n8n.url}/webhook-test/flow")
    n8n.answer("/webhook-test/flow", NOT_REGISTERED)
    assert "/webhook/ in place of /webhook-test/" in sent(bus).reason


def test_a_token_that_occurs_in_n8ns_own_words_does_not_garble_them(bus, n8n, flow):
    bus.stack.secrets.put("token", "n8n", overwrite=True)
    flow(auth={"header": "X-Token", "secret": "token"})
    n8n.answer(HOOK, STARTING_PAGE)
    assert sent(bus).state == "waiting"


@pytest.mark.parametrize("known_by", ["definition", "registry"])
def test_an_early_answer_that_looks_like_a_result_is_unconfirmed(bus, n8n, flow, known_by):
    if known_by == "definition":
        n8n.workflows = [workflow("f", webhook("flow", "responseNode"), responding(), failing(), id="w1")]
    flow(responds_early=known_by == "registry")
    n8n.answer(HOOK, from_workflow({"ok": True}))
    delivery = sent(bus)
    assert (delivery.state, delivery.completed_at, bool(delivery.delivered_at)) == ("unconfirmed", None, True)


def test_the_definition_is_read_once_for_many_calls(bus, n8n, flow):
    n8n.workflows = [workflow("f", webhook("flow", "responseNode"), responding(), id="w1")]
    flow(workflow_id="w1")
    assert {sent(bus).state for _ in range(5)} == {"completed"}
    assert len(n8n.asked) == 1


def test_shadow_mode_calls_the_shadow_receiver_and_never_the_workflow(bus, n8n, flow):
    flow(mode="shadow")
    n8n.answer("/webhook/factbus-shadow", STARTING_PAGE, from_workflow({"message": "Workflow was started"}))
    assert sent(bus, 3).state == "shadowed"
    assert (len(n8n.calls("/webhook/factbus-shadow")), n8n.calls(HOOK)) == (2, [])
