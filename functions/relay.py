"""Consumer queues -> n8n and webhooks."""

from typing import Any

from factbus.aws.lambda_runtime import Context, answer_batch, start
from factbus.delivery.relay import Relay

stack = start()
relay = Relay(stack)


def handler(event: dict[str, Any], context: Context) -> dict[str, Any]:
    return answer_batch(stack, event, context, relay.handle)
