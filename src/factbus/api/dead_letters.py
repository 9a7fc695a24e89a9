"""Routes that read dead letters."""

from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.openapi.params import Query

from factbus.api.parameters import NEXT_PAGE, Cursor, Limit, Since, Until
from factbus.api.replies import Api, Reply, answers, reply
from factbus.aws.stack import Stack
from factbus.dead_letters.filing import describe
from factbus.domain.dead_letter import CLOSED_STATUSES, OPEN_STATUSES, Kind, LetterFilter, Status
from factbus.domain.moments import moment_of
from factbus.operations import letters

Name = Annotated[str | None, Query(min_length=1, max_length=128)]
_STATUSES: dict[str, tuple[Status, ...]] = {
    "open": OPEN_STATUSES,
    "all": OPEN_STATUSES + CLOSED_STATUSES,
    **{status: (status,) for status in OPEN_STATUSES + CLOSED_STATUSES},
}


def add_routes(api: Api, stack: Stack) -> None:
    @api.get(
        "/api/dead-letters",
        summary="List dead letters, the latest first",
        responses=answers("A page.", dead_letters="array: As `factbus dlq list --json`.", cursor=NEXT_PAGE),
    )
    def list_dead_letters(
        status: Literal["open", "all", Status] = "open",
        kind: Kind | None = None,
        consumer: Name = None,
        category: Name = None,
        since: Since = None,
        until: Until = None,
        limit: Limit = 50,
        cursor: Cursor = None,
    ) -> Reply:
        start, end = moment_of(since, stack.now()), moment_of(until, stack.now())
        wanted = LetterFilter(
            statuses=_STATUSES[status],
            kind=kind,
            consumer=consumer,
            category=category,
            since=start,
            until=end,
        )
        page = letters.list_letters(stack, wanted, limit, cursor)
        return reply({"dead_letters": list(map(describe, page.letters)), "cursor": page.cursor})

    @api.get(
        "/api/dead-letters/<id>",
        summary="Read one dead letter",
        responses=answers(
            "As `factbus dlq show --json`.", id="string: Its id.", status="string: Its status."
        ),
    )
    def read_dead_letter(
        id: str, event: Annotated[bool, Query(description="Whether to add the event, unscrubbed.")] = True
    ) -> Reply:
        if event:
            return reply(letters.show_letter(stack, id))
        return reply(describe(*letters.letters_by_id(stack, [id])))
