"""The chores queue and the transport DLQ -> dead letters, outcome events, probes and drains."""

from functools import partial
from typing import Any

from factbus.aws.lambda_runtime import Context, answer_batch, start
from factbus.recovery.chores import do_chores

stack = start()


def handler(event: dict[str, Any], context: Context) -> dict[str, Any]:
    return answer_batch(stack, event, context, partial(do_chores, stack))
