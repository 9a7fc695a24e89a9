"""The route for the API's own description."""

import json
from functools import cache
from typing import Any

import msgspec

from factbus.api.access import HEALTH_PATHS
from factbus.api.health import SCHEMA_PATH
from factbus.api.replies import Api, Reply, answers, reply
from factbus.aws.stack import Stack
from factbus.domain.overview import Overview

_SIGNED = {
    "type": "apiKey",
    "in": "header",
    "name": "Authorization",
    "x-amazon-apigateway-authtype": "awsSigv4",
}


def add_routes(api: Api, stack: Stack) -> None:
    @cache
    def document() -> Any:
        described = json.loads(api.get_openapi_json_schema(title=stack.names.bus, version="1"))
        _, schemas = msgspec.json.schema_components([Overview], ref_template=SCHEMA_PATH)
        described["components"]["schemas"] |= schemas
        described["components"]["securitySchemes"] = {"iam": _SIGNED}
        described["security"] = [{"iam": []}]
        for path, operations in described["paths"].items():
            for operation in operations.values():
                operation["tags"] = ["health policy" if path in HEALTH_PATHS else "operator policy"]
        return described

    @api.get("/api/openapi.json", summary="Read this document", responses=answers("OpenAPI 3.1."))
    def read_openapi() -> Reply:
        return reply(document())
