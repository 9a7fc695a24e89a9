"""The ingress URL -> events on the bus, and completion reports."""

from typing import Any

from factbus.aws.lambda_runtime import Context, start
from factbus.ingress.endpoint import Endpoint
from factbus.ingress.function_url import request_of, result_of

endpoint = Endpoint(start())


def handler(event: dict[str, Any], context: Context) -> dict[str, Any]:
    return result_of(endpoint.answer(request_of(event)))
