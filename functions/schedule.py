"""The schedule queue -> `schedule.*` events on the bus."""

from typing import Any

from factbus.aws.lambda_runtime import Context, answer_batch, start
from factbus.schedules.firings import Firings

stack = start()
firings = Firings(stack)


def handler(event: dict[str, Any], context: Context) -> dict[str, Any]:
    return answer_batch(stack, event, context, firings.handle)
