"""Puts the routes together, and answers the gateway."""

import json
from typing import Any

from factbus.api import dead_letters, events, health, incidents, openapi, registry, replaying
from factbus.api.parameters import refuse_unknown
from factbus.api.replies import Api, explain_failures, refusal
from factbus.aws.stack import Stack

_LAMBDA_RESPONSE_BYTES = 6_000_000


def create_api(stack: Stack) -> Api:
    api = Api(enable_validation=True)
    explain_failures(api)
    api.use([refuse_unknown])
    for resource in (health, registry, events, incidents, dead_letters, replaying, openapi):
        resource.add_routes(api, stack)
    return api


def answer_gateway(api: Api, event: dict[str, Any], context: Any) -> dict[str, Any]:
    """Past Lambda's limit, the caller would get a bare 500."""
    response = api.resolve(event, context)
    if len(json.dumps(response)) <= _LAMBDA_RESPONSE_BYTES:
        return response
    advice = "the answer is over Lambda's 6 MB: read it with the CLI, or through `factbus dashboard`"
    return response | {"statusCode": 413, "body": refusal(413, advice).body}
