"""Routes for incidents. A name may hold any character, so it goes in the query."""

from factbus.api.parameters import Limit
from factbus.api.replies import Api, Reply, answers, reply
from factbus.aws.stack import Stack
from factbus.domain.incident import IncidentState
from factbus.incidents import queries


def add_routes(api: Api, stack: Stack) -> None:
    @api.get(
        "/api/incidents",
        summary="List incidents: the open ones first, and the last changed first",
        responses=answers(
            "The first of them.",
            incidents="array: As `factbus incidents list --json`.",
            truncated="boolean: Whether there are more than `limit`.",
        ),
    )
    def list_incidents(state: IncidentState | None = None, limit: Limit = 100) -> Reply:
        found = queries.list_incidents(stack, state, limit + 1)
        return reply({"incidents": found[:limit], "truncated": len(found) > limit})

    @api.get(
        "/api/incident",
        summary="Read one incident",
        responses=answers(
            "As `factbus incidents show --json`.",
            incident="string: Its name.",
            timeline="array: Its latest entries, the oldest first.",
        ),
    )
    def read_incident(name: str) -> Reply:
        return reply(queries.show_incident(stack, name))
