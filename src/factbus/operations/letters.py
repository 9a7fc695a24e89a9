"""Finds, shows and discards dead letters."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

from factbus.aws.concurrently import concurrently
from factbus.aws.dead_letters import Position
from factbus.aws.stack import Stack
from factbus.dead_letters.filing import describe, describe_contents
from factbus.delivery.ringing import ask_for
from factbus.domain.dead_letter import DeadLetter, LetterFilter
from factbus.domain.decision import Record
from factbus.domain.doorbell import Chore
from factbus.errors import FactbusError
from factbus.operations.pacing import paced


class NoSuchLetterError(FactbusError):
    """It never existed, or it has expired."""


class Page(NamedTuple):
    letters: list[DeadLetter]
    cursor: str | None
    """Leads to the next page, if there is one."""


class Handled(Record, frozen=True):
    """What a replay or a discard did with one letter."""

    id: str
    outcome: Literal["retrying", "replayed", "discarded", "would replay", "skipped", "failed"]
    """`skipped` means that someone else was first. `failed` leaves the letter open."""
    detail: str = ""


def list_letters(stack: Stack, wanted: LetterFilter, limit: int, cursor: str | None = None) -> Page:
    found = stack.dead_letters.find(wanted, stack.now(), after=_position(cursor), page=min(limit + 1, 100))
    letters = list(islice(found, limit + 1))
    if len(letters) <= limit:
        return Page(letters, None)
    last = letters[limit - 1]
    return Page(letters[:limit], f"{last.last_failed_at}~{last.id}")


def all_letters(stack: Stack, wanted: LetterFilter) -> list[DeadLetter]:
    """The oldest first. Taken whole before any is replayed, so that one that dies again is not met again."""
    return list(stack.dead_letters.find(wanted, stack.now()))[::-1]


def letters_by_id(stack: Stack, ids: Sequence[str]) -> list[DeadLetter]:
    found, now = stack.dead_letters.get_many(each for each in ids if len(each) < 200), stack.now()
    if missing := [each for each in ids if each not in found or found[each].expires_at <= now]:
        raise NoSuchLetterError(
            f"no dead letter {missing[0]!r}: `factbus dlq list` shows those that there are"
        )
    return [found[each] for each in dict.fromkeys(ids)]


def show_letter(stack: Stack, letter_id: str) -> dict[str, Any]:
    """With the whole event, unscrubbed."""
    [letter] = letters_by_id(stack, [letter_id])
    return describe(letter) | describe_contents(stack.dead_letters.contents(letter.id))


def discard(stack: Stack, letters: Iterable[DeadLetter]) -> Iterator[Handled]:
    """The row stays, as `discarded`, until it expires."""

    def discard_one(seen: DeadLetter) -> Handled:
        for letter in while_unhandled(stack, seen):
            if stack.dead_letters.change(letter, letter.handled("discarded"), stack.now()):
                return Handled(id=seen.id, outcome="discarded")
        return skipped(seen)

    for batch in paced(letters, None):
        yield from map(as_handled, batch, concurrently(discard_one, batch))
    tidy_soon(stack)


def while_unhandled(stack: Stack, seen: DeadLetter) -> Iterator[DeadLetter]:
    """The letter, read afresh after each lost race, for as long as no one has replayed or discarded it."""
    letter: DeadLetter | None = seen
    while letter and letter.replayable and letter.round == seen.round:
        yield letter
        letter = stack.dead_letters.get(seen.id)


def skipped(letter: DeadLetter) -> Handled:
    why = "someone else has just handled it" if letter.replayable else f"it is already {letter.status}"
    return Handled(id=letter.id, outcome="skipped", detail=why)


def as_handled(letter: DeadLetter, result: Handled | Exception) -> Handled:
    return (
        Handled(id=letter.id, outcome="failed", detail=str(result))
        if isinstance(result, Exception)
        else result
    )


def tidy_soon(stack: Stack) -> None:
    ask_for(stack, [Chore(task="tidy_dlq")], delay=1)  # the due index lags a little


def _position(cursor: str | None) -> Position | None:
    if not cursor:
        return None
    at, _, letter_id = cursor.partition("~")
    if not at.replace(".", "", 1).isdecimal() or len(at) > 20:
        raise FactbusError("that is no cursor: use the one that the last page gave")
    return float(at), letter_id
