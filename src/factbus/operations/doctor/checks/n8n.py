"""Each n8n workflow is there to be called or watched. None is triggered."""

from collections.abc import Iterator

from factbus.aws.concurrently import concurrently
from factbus.aws.secrets import MissingSecretError
from factbus.delivery.http import Http
from factbus.domain.config.n8n import N8nConsumer
from factbus.domain.n8n_needs import needs_of
from factbus.domain.n8n_workflow import Workflow, workflow_of
from factbus.n8n import replies
from factbus.n8n.api import N8nApi, N8nError
from factbus.operations.doctor import Diagnosis, Exam

Consumers = dict[str, N8nConsumer]


def check(exam: Exam) -> Iterator[Diagnosis]:
    instances: dict[tuple[str, str | None], Consumers] = {}
    for name, consumer in exam.live.config.consumers.items():
        if isinstance(consumer, N8nConsumer) and consumer.instance_url:
            instances.setdefault((consumer.instance_url, consumer.api_key_secret), {})[name] = consumer
    for found in concurrently(lambda each: list(_of_instance(exam, each)), list(instances.values())):
        if isinstance(found, Exception):
            raise found
        yield from found


def _of_instance(exam: Exam, consumers: Consumers) -> Iterator[Diagnosis]:
    first, *others = consumers
    whose = f"the n8n of {first}" + f" and {len(others)} more" * bool(others)
    api = N8nApi.of(exam.stack, consumers[first], Http(), exam.patience)
    if api.is_starting():
        # The relay or a worker may well reach what this machine cannot.
        yield Diagnosis("warning", f"{whose} is down, starting, or out of this machine's reach: not checked")
        return
    workflows = None
    try:
        workflows = api.workflows() if consumers[first].api_key_secret else None
    except (N8nError, MissingSecretError) as error:
        yield Diagnosis("error", f"{whose}: {error}")
    sound = 0
    for name, consumer in consumers.items():
        found = list(_of_consumer(api, consumer, workflows))
        sound += not found
        yield from (Diagnosis(each.level, f"{name}: {each.message}") for each in found)
    if sound:
        yield Diagnosis("ok", f"{whose}: {sound} of {len(consumers)} workflows are in order")


def _of_consumer(api: N8nApi, consumer: N8nConsumer, workflows: list[Workflow] | None) -> Iterator[Diagnosis]:
    live = consumer.mode == "live"
    workflow = workflow_of(consumer, workflows or ())
    needs = list(needs_of(consumer, workflow)) if workflow else []
    # In shadow mode the workflow itself is not called yet.
    yield from (Diagnosis("error" if need.blocks and live else "warning", need.message) for need in needs)
    if consumer.takes_deliveries:
        if not (live and any(need.blocks for need in needs)):
            yield from _of_webhook(api, consumer)
    elif workflows is None:
        yield Diagnosis("warning", "it cannot be watched without a working `api_key_secret`")
    if workflows is not None and consumer.workflow_id not in (None, workflow and workflow.id):
        yield Diagnosis("error", "n8n has no workflow with its `workflow_id`: run `factbus n8n import`")


def _of_webhook(api: N8nApi, consumer: N8nConsumer) -> Iterator[Diagnosis]:
    if consumer.has_test_url and consumer.mode == "live":
        yield Diagnosis("error", replies.TEST_URL_FIX)
        return
    try:
        methods = api.webhook_methods(consumer.called_url)
    except N8nError as error:
        yield Diagnosis("warning", f"not checked: {error}")
        return
    if methods is None:
        yield Diagnosis(
            "warning", "what answers at its url is not an n8n webhook: check the url, and any proxy"
        )
    elif "POST" not in methods:
        yield Diagnosis("error", replies.WRONG_METHOD if methods else replies.unpublished(consumer))
