"""An agent's queue -> its handler."""

from typing import Any

from factbus.aws.lambda_runtime import Context, answer_batch, start
from factbus.worker.serverless import ServerlessAgent

stack = start()
agent = ServerlessAgent.from_environment(stack)


def handler(event: dict[str, Any], context: Context) -> dict[str, Any]:
    return answer_batch(stack, event, context, agent.handle)
