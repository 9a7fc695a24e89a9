"""What a workflow must still be given before it can take deliveries and tell how they ended."""

from collections.abc import Iterator
from typing import NamedTuple

from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.n8n_workflow import Webhook, Workflow

EXECUTION_ID_RESPONSE = '{"executionId": "{{ $execution.id }}"}'
TAKE_POST = "set the Webhook node's HTTP Method to POST"


class Need(NamedTuple):
    kind: str
    message: str
    blocks: bool = False
    """Until it is met, no delivery can succeed."""


def needs_of(consumer: N8nConsumer, workflow: Workflow) -> Iterator[Need]:
    webhook = workflow.webhook_at(consumer.webhook_path)
    if not workflow.active and consumer.trigger != "manual":
        yield Need("publish", "publish the workflow in n8n", blocks=consumer.takes_deliveries)
    if not consumer.takes_deliveries:
        if workflow.forgets_executions:
            yield Need(
                "executions", "let it save its executions (Workflow settings): its health comes from them"
            )
        return
    if webhook is None:
        paths = ", ".join(each.path for each in workflow.webhooks) or "none"
        yield Need("path", f"the workflow has no Webhook node at this path (it has: {paths})", blocks=True)
        return
    yield from _to_be_called(consumer, webhook)
    for field, nodes in workflow.fields_outside_payload().items():
        yield Need("payload", f"change body.{field} to body.payload.{field} in: {', '.join(nodes)}")
    if webhook.responds_early and not consumer.reports_back:
        yield from _to_be_followed(consumer, workflow, webhook)


def _to_be_called(consumer: N8nConsumer, webhook: Webhook) -> Iterator[Need]:
    if "POST" not in webhook.methods:
        yield Need("method", TAKE_POST, blocks=True)
    if "/:" in f"/{consumer.webhook_path}":
        yield Need("path", "put a value in place of each :parameter of its `path`")
    if webhook.authentication != "none" and consumer.auth is None:
        header = "NAME" if webhook.authentication == "headerAuth" else "Authorization"
        wanted = f"`auth: {{header: {header}, secret: n8n-token}}`"
        yield Need("auth", f"its Webhook node uses {webhook.authentication}: give it {wanted}", blocks=True)


def _to_be_followed(consumer: N8nConsumer, workflow: Workflow, webhook: Webhook) -> Iterator[Need]:
    otherwise = "or its deliveries end as unconfirmed"
    if not webhook.names_execution:
        how = f"make its response the expression {EXECUTION_ID_RESPONSE}"
        yield Need("execution_id", f"it answers before it ends: {how}, {otherwise}")
    if workflow.forgets_executions:
        yield Need("executions", f"let it save its executions (Workflow settings), {otherwise}")
    if consumer.api_key_secret is None:
        yield Need("api_key", f"set `api_key_secret` under `n8n:` in settings.yaml, {otherwise}")
