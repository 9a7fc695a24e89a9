"""Routes that replay and discard dead letters, as many as fit in one request's time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from typing import Annotated

from msgspec.structs import asdict
from pydantic import BaseModel, ConfigDict, Field

from factbus.api.replies import Api, Reply, answers, reply
from factbus.aws.stack import Stack
from factbus.domain.dead_letter import DeadLetter
from factbus.operations.letters import Handled, discard, letters_by_id

MOST_IDS = 10_000
WORK_SECONDS = 15  # the gateway hangs up at 30, and the batch under way has to finish
_HANDLED = answers(
    "What was done.",
    results="array: For each letter that was reached, its `id`, `outcome` and `detail`.",
    remaining="array: The ids that there was no time for. Send them again until none is left.",
)


class Chosen(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `dry_run` must not replay
    ids: Annotated[list[str], Field(min_length=1, max_length=MOST_IDS)]


class Replay(Chosen):
    dry_run: bool = False
    as_new: Annotated[bool, Field(description="Record a conflict under an id of its own.")] = False
    rate: Annotated[float, Field(ge=1, description="At most this many a second.")] = 100


def add_routes(api: Api, stack: Stack) -> None:
    def within_time(ids: list[str], handle: Callable[[Iterable[DeadLetter]], Iterator[Handled]]) -> Reply:
        deadline = stack.now() + WORK_SECONDS
        first, *others = letters = sorted(letters_by_id(stack, ids), key=lambda each: each.last_failed_at)

        def reached() -> Iterator[DeadLetter]:
            yield first  # however late it is, so that a caller's loop ends
            yield from takewhile(lambda _: stack.now() < deadline, others)

        results = list(map(asdict, handle(reached())))
        return reply({"results": results, "remaining": [each.id for each in letters[len(results) :]]})

    @api.post(
        "/api/dead-letters/replay",
        summary="Send dead letters again under today's config, the oldest first",
        responses=_HANDLED,
    )
    def replay_dead_letters(body: Replay) -> Reply:
        from factbus.operations.replay import replay  # brings in ingest

        return within_time(body.ids, partial(replay, stack, **body.model_dump(exclude={"ids"})))

    @api.post("/api/dead-letters/discard", summary="Close dead letters unsent", responses=_HANDLED)
    def discard_dead_letters(body: Chosen) -> Reply:
        return within_time(body.ids, partial(discard, stack))
