"""Routes for facts and their traces. An id may hold any character, so it goes in the query."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from factbus.api.parameters import NEXT_PAGE, Cursor, Limit, Since, Until
from factbus.api.replies import Api, Reply, answers, reply
from factbus.aws.stack import Stack
from factbus.domain.moments import moment_of
from factbus.operations.event_search import latest_facts, recorded_event
from factbus.operations.events import describe_fact
from factbus.operations.trace import trace


def add_routes(api: Api, stack: Stack) -> None:
    @api.get(
        "/api/events",
        summary="List facts with their routing decisions, the latest first",
        responses=answers("A page.", events="array: Facts, without payloads.", cursor=NEXT_PAGE),
    )
    def list_events(
        type: Annotated[str | None, Query(max_length=256, description="A type, or a glob.")] = None,
        since: Since = "24h",
        until: Until = None,
        limit: Limit = 50,
        cursor: Cursor = None,
    ) -> Reply:
        span = moment_of(since, stack.now()), moment_of(until, stack.now())
        facts, following = latest_facts(stack, span, [type] if type else [], limit, cursor)
        return reply({"events": [describe_fact(stack, fact) for fact in facts], "cursor": following})

    @api.get(
        "/api/event",
        summary="Read one event by its identity",
        responses=answers("The event.", event="object: With its whole payload, unscrubbed."),
    )
    def read_event(source: str, id: str) -> Reply:
        return reply({"event": recorded_event(stack, source, id).detail()})

    @api.get(
        "/api/traces",
        summary="Trace an event: its causes and effects, routing, attempts and receipts",
        responses=answers(
            "As `factbus trace --json`.",
            events="array: Causal trees.",
            truncated="boolean: Whether events were left out.",
        ),
    )
    def read_trace(
        id: Annotated[str, Query(description="An event id, bus EventId, correlation id or delivery key.")],
    ) -> Reply:
        return reply(trace(stack, id, with_results=True))
