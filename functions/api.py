"""The HTTP API, behind IAM auth."""

from typing import Any

from factbus.api.app import answer_gateway, create_api
from factbus.aws.lambda_runtime import Context, start

api = create_api(start())


def handler(event: dict[str, Any], context: Context) -> dict[str, Any]:
    return answer_gateway(api, event, context)
