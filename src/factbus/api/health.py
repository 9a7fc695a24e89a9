"""The route for the overview."""

from factbus.api.replies import Api, Reply, json_response, reply
from factbus.aws.stack import Stack
from factbus.health.overview import Overview, overview

SCHEMA_PATH = "#/components/schemas/{name}"


def add_routes(api: Api, stack: Stack) -> None:
    schema = {"$ref": SCHEMA_PATH.format(name=Overview.__name__)}

    @api.get(
        "/api/health",
        summary="Read the last 24 hours' figures, the worst consumer first",
        responses={200: json_response("As `factbus status --json`.", schema)},
    )
    def read_health() -> Reply:
        return reply(overview(stack))
