"""Query parameters that several routes share, and the refusal of those that a route does not take."""

from typing import Annotated

from aws_lambda_powertools.event_handler.middlewares import NextMiddleware
from aws_lambda_powertools.event_handler.openapi.params import Query

from factbus.api.replies import Api, Reply, refusal

Since = Annotated[
    str | None, Query(min_length=1, description="Such as 2h (ago), 2027-01-02 or 2027-01-02T12:00Z.")
]
Until = Annotated[str | None, Query(min_length=1, description="Written like `since`.")]
Limit = Annotated[int, Query(ge=1, le=500, description="The length of a page.")]
Cursor = Annotated[str | None, Query(max_length=256, description="The `cursor` of the page before.")]
NEXT_PAGE = "string|null: Leads to the next page, if there is one."


def refuse_unknown(api: Api, next_middleware: NextMiddleware) -> Reply:
    """A misspelt filter would otherwise list everything, and that list may be what is discarded next."""
    route = api.context["_route"]
    known = [each.alias for each in route.dependant.query_params]
    unknown = [name for name in api.current_event.query_string_parameters if name not in known]
    if unknown and route.responses:  # Powertools' stand-in for a missing route describes none
        return refusal(422, f"no parameter {unknown[0][:80]!r}: this takes {', '.join(known) or 'none'}")
    return next_middleware(api)
