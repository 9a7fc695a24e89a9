"""Brings the SQS dead-letter queues into step with the letters, so that their depth is true.

A queue is read only while some letter is waiting to leave it, never on a timer.
"""

from collections import defaultdict
from itertools import islice

import msgspec
from msgspec.structs import replace

from factbus.aws.queues import Message
from factbus.aws.stack import Stack
from factbus.dead_letters.filing import announce
from factbus.domain.dead_letter import DeadLetter

_LOCK = "tidy-dlq"
_FILING_SECONDS = 30  # until then, whoever filed a letter is still announcing it
_LETTERS_PER_PASS = 5000


class _Announcement(msgspec.Struct):
    id: str = ""
    replays: int = 0


def tidy(stack: Stack, deadline: float) -> None:
    """One pass at a time: a second would not see the messages that the first is holding."""
    now = stack.now()
    ids = list(islice(stack.dead_letters.out_of_step(now), _LETTERS_PER_PASS))
    if not ids or not stack.marks.lock(_LOCK, now, deadline + 5):
        return
    leaving: dict[str, dict[str, DeadLetter]] = defaultdict(dict)
    for letter in stack.dead_letters.get_many(ids).values():
        if letter.queued_round == letter.wanted_round or stack.now() >= deadline:
            continue
        if letter.queued_round is not None:
            leaving[stack.names.dlq(letter.registry)][letter.id] = letter
        elif now - letter.last_failed_at >= _FILING_SECONDS:
            announce(stack, letter, stack.dead_letters.contents(letter.id))
    for queue, letters in leaving.items():
        _remove_messages(stack, queue, letters, deadline)
    stack.marks.clear("lock", _LOCK)  # after a failure it runs out, just as the held messages come back


def _remove_messages(stack: Stack, queue: str, leaving: dict[str, DeadLetter], deadline: float) -> None:
    held: list[Message] = []
    seen: set[tuple[str, int]] = set()
    exists = stack.queues.depth(queue) is not None
    while leaving and stack.now() < deadline:
        batch = stack.queues.receive(queue, hide_for=deadline + 5 - stack.now()) if exists else []
        if not batch:  # SQS's 14 days took the rest
            _note_gone(stack, list(leaving.values()))
            break
        names = {message.id: _name_of(message) for message in batch}
        letters = stack.dead_letters.get_many(letter_id for letter_id, _ in names.values() if letter_id)
        stale: list[Message] = []
        for message in batch:
            name = names[message.id]
            letter = letters.get(name[0])
            unwanted = letter is not None and (letter.wanted_round != name[1] or name in seen)
            (stale if unwanted else held).append(message)
            seen.add(name)
        kept = {message.id for message in stack.queues.delete(stale)}
        gone = {names[message.id] for message in stale if message.id not in kept}
        _note_gone(stack, [leaving.pop(i) for i, n in gone if i in leaving and leaving[i].queued_round == n])
    stack.queues.hide([(message, 0) for message in held])


def _note_gone(stack: Stack, letters: list[DeadLetter]) -> None:
    for letter in letters:
        emptied = stack.dead_letters.change(letter, replace(letter, queued_round=None), stack.now())
        if emptied and emptied.replayable:  # its replay has failed meanwhile
            announce(stack, emptied, stack.dead_letters.contents(letter.id))


def _name_of(message: Message) -> tuple[str, int]:
    try:
        announcement = msgspec.json.decode(message.body, type=_Announcement)
    except msgspec.DecodeError:
        return "", 0
    return announcement.id, announcement.replays
