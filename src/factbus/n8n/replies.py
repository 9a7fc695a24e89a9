"""What a reply to a webhook call says really happened. n8n's status codes mislead in both directions."""

import re
from typing import Any

from factbus.delivery.http import Reply
from factbus.delivery.signed_post import refusal_in
from factbus.domain.answer import Answer
from factbus.domain.config.n8n import TEST_URL, N8nConsumer
from factbus.domain.n8n_needs import TAKE_POST
from factbus.n8n.api import json_in, message_in

STARTING = Answer(kind="unreachable", detail="n8n is starting up")
TEST_URL_FIX = "its url " + ": ".join(TEST_URL)
WRONG_METHOD = f"its webhook does not take POST: {TAKE_POST}, and publish"
_LARGEST_BODY = 16 * 1024 * 1024
_WRONG_PREFIX = "no webhook is served at its url: copy the Production URL from the Webhook node"
_NOTHING_TO_RETURN = ("No item to return was found", "No binary data was found to return")
_SETUP_FAULTS = {
    "Unused Respond to Webhook node": "set the Webhook node's Respond to Using 'Respond to Webhook' Node",
    "No Respond to Webhook node": "add a Respond to Webhook node, or change the Webhook node's Respond",
    "No authentication data defined": "give the Webhook node its credential",
}


def is_absence(reply: Reply) -> bool:
    """n8n has no such webhook, which may only mean that it has not registered it yet."""
    return reply.status == 404 and not _from_workflow(reply)


def why_absent(reply: Reply, consumer: N8nConsumer) -> str:
    if "not registered for POST" in message_in(reply):
        return WRONG_METHOD
    if "not registered" not in message_in(reply):
        return _WRONG_PREFIX
    return unpublished(consumer)


def unpublished(consumer: N8nConsumer) -> str:
    if consumer.mode == "shadow":
        return (
            "n8n has no shadow receiver: import the one that `factbus n8n workflows` writes, and publish it"
        )
    return "n8n has no webhook at its path: publish the workflow, and check the Webhook node's Path"


def read_reply(reply: Reply, sent_bytes: int) -> Answer:
    """`completed` stands for any answer of the workflow's own, which may yet turn out to be an early one."""
    if 200 <= reply.status < 300:
        return _read_success(reply)
    message = message_in(reply)
    if reply.status == 500 and message in _NOTHING_TO_RETURN:
        return Answer(kind="completed", detail="the workflow ended with nothing to return")
    if reply.status == 500 and message == "Error in workflow":
        return Answer(kind="failed", detail="the workflow failed: see its executions in n8n", processed=True)
    if reply.status == 413 or (reply.status == 500 and sent_bytes > _LARGEST_BODY):
        return _refused(
            reply, f"{sent_bytes:,} bytes is too large: raise N8N_PAYLOAD_SIZE_MAX, or its proxy's limit"
        )
    if reply.status in (401, 403):
        return _refused(reply, _why_denied(reply))
    for sign, fix in _SETUP_FAULTS.items():
        if reply.status == 500 and sign.encode() in reply.body:
            return _refused(reply, f"the workflow cannot start: {fix}")
    return refusal_in(reply)


def _read_success(reply: Reply) -> Answer:
    if reply.body.startswith(b"n8n is starting up"):
        return STARTING
    if not _from_workflow(reply):
        if reply.status == 204:
            return _refused(reply, f"{_WRONG_PREFIX}; if the workflow itself answers 204, make that 200")
        if reply.body.lstrip().lower().startswith((b"<!doctype html", b"<html")):
            return Answer(
                kind="failed", detail="a web page answered, and not a workflow: check its url and proxy"
            )
    if execution_id := _execution_id(json_in(reply)):
        return Answer(kind="acknowledged", detail=f"execution {execution_id}", execution_id=execution_id)
    if message_in(reply) == "Webhook call received":
        return Answer(kind="unconfirmed", detail="declined by the Webhook node's Only Run If; nothing ran")
    if reply.status == 202 or message_in(reply) in ("Workflow was started", "Workflow got started."):
        return Answer(kind="acknowledged")
    return Answer(kind="completed", detail=f"HTTP {reply.status}")


def _why_denied(reply: Reply) -> str:
    if _from_workflow(reply):
        return (
            "the workflow refused the call: if it checks the signature, give it `factbus secret show --n8n`"
        )
    if reply.body.startswith(b"IP is not"):
        return "the Webhook node's IP allowlist shuts out the caller: widen it, or use `via: worker`"
    return "n8n refused the auth: make the Webhook node's Header Auth credential and `auth` agree"


def _execution_id(document: Any) -> str | None:
    if isinstance(document, list) and len(document) == 1:
        document = document[0]
    found = document.get("executionId", document.get("execution_id")) if isinstance(document, dict) else None
    return (
        str(found)
        if type(found) in (str, int) and re.fullmatch(r"[\w-]{1,64}", str(found), re.ASCII)
        else None
    )


def _from_workflow(reply: Reply) -> bool:
    """n8n sandboxes what a workflow answers, and none of its own answers."""
    return "sandbox" in reply.headers.get("Content-Security-Policy", "")


def _refused(reply: Reply, why: str) -> Answer:
    return Answer(kind="refused", detail=f"HTTP {reply.status}: {why}")
