"""Brings the SQS dead-letter queues into step with the letters, so that their depth is true.

A queue is read only while some letter disagrees with it, never on a timer. It is then read to its end,
because a crash or a repeated request can leave a message there twice.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import msgspec
from msgspec.structs import replace

from factbus.aws.all_of import all_of
from factbus.aws.queues import Message
from factbus.aws.stack import Stack
from factbus.aws.table import chunks
from factbus.dead_letters.filing import announce
from factbus.domain.dead_letter import DeadLetter

_LOCK = "tidy-dlq"
_FILING_SECONDS = 30  # until then, whoever filed a letter is still announcing it
_LETTERS_PER_PASS = 5000
_NOTING_SECONDS = 5  # kept back from the reading, for writing down what it found

_Name = tuple[str, int]
"""A letter's id, and the round that a message announces."""


class _Announcement(msgspec.Struct):
    id: str = ""
    replays: int = 0


def tidy(stack: Stack, deadline: float) -> None:
    """One pass at a time: a second would not see the messages that the first is holding."""
    by_queue = _out_of_step(stack)
    if not by_queue or not stack.marks.lock(_LOCK, stack.now(), deadline + 5):
        return
    try:
        for queue, ids in by_queue.items():
            _tidy_queue(stack, queue, ids, deadline)
    finally:
        stack.marks.clear("lock", _LOCK)


def _out_of_step(stack: Stack) -> dict[str, list[str]]:
    def changed_before(until: float) -> list[str]:
        return list(islice(stack.dead_letters.out_of_step(until), _LETTERS_PER_PASS))

    ids = changed_before(stack.now())
    old = set(changed_before(stack.now() - _FILING_SECONDS)) if ids else set()
    by_queue = defaultdict(list)
    for letter in stack.dead_letters.get_many(ids).values():
        if letter.queued_round != letter.wanted_round and (
            letter.queued_round is not None or letter.id in old
        ):
            by_queue[stack.names.dlq(letter.registry)].append(letter.id)
    return by_queue


def _tidy_queue(stack: Stack, queue: str, ids: list[str], deadline: float) -> None:
    # Read under the lock and before the queue: a letter that changes after this keeps its place in line.
    letters = [
        each for each in stack.dead_letters.get_many(ids).values() if each.queued_round != each.wanted_round
    ]
    reading = _Reading(stack, queue, deadline)
    if letters and stack.now() < deadline - 2 * _NOTING_SECONDS:
        reading.run()

    def bring_into_step(chunk: Sequence[DeadLetter]) -> None:
        if stack.now() >= deadline:
            return
        missing = [each for each in chunk if each.replayable and (each.id, each.round) not in reading.kept]
        noted = [
            (each, replace(each, queued_round=each.wanted_round)) for each in chunk if each not in missing
        ]
        stack.dead_letters.change_many(noted, stack.now())
        for letter in missing:
            if stack.now() < deadline:
                announce(stack, letter, stack.dead_letters.contents(letter.id))

    all_of(bring_into_step, list(chunks(list(filter(reading.speaks_for, letters)), 25)))


class _Reading:
    """One pass through a queue. It leaves one message for each letter that should have one."""

    def __init__(self, stack: Stack, queue: str, deadline: float) -> None:
        self._stack = stack
        self._queue = queue
        self._deadline = deadline
        self.kept: dict[_Name, str] = {}
        """The id of the message that stays."""
        self._held: dict[str, Message] = {}
        self._removed: set[_Name] = set()
        self._stuck: set[str] = set()
        self._whole = False
        self._too_long = False

    def run(self) -> None:
        queues = self._stack.queues
        depth, began = queues.depth(self._queue), self._stack.now() + 0.001  # `now` is rounded
        met: set[str] = set()
        try:
            while depth and (batch := self._next_batch()):
                met |= {message.id for message in batch if message.sent_at <= began}
                self._sort(batch)
        finally:
            queues.hide([(message, 0) for message in self._held.values()])
        # An empty answer proves nothing: a lost response, or another reader, may be hiding messages.
        self._whole = depth is None or len(met) >= depth.visible + depth.in_flight

    def speaks_for(self, letter: DeadLetter) -> bool:
        """Whether the letter's unwanted messages are gone, and `kept` says if its wanted one is there."""
        if letter.id in self._stuck:
            return False
        met = letter.queued_round is None or (letter.id, letter.queued_round) in self._removed
        # A queue that is too long for any one pass has to do with less proof.
        return met if self._too_long and not self._whole else self._whole

    def _next_batch(self) -> list[Message]:
        left = self._deadline - self._stack.now()
        self._too_long = left <= _NOTING_SECONDS
        return [] if self._too_long else self._stack.queues.receive(self._queue, hide_for=left + 5)

    def _sort(self, batch: list[Message]) -> None:
        self._held |= {message.id: message for message in batch}
        names = {message.id: _name_of(message) for message in batch}
        letters = self._stack.dead_letters.get_many(letter_id for letter_id, _ in names.values() if letter_id)
        stale = []
        for message_id, name in names.items():
            letter = letters.get(name[0])
            # SQS may hand over one message twice, and that is no second copy.
            if letter and (
                letter.wanted_round != name[1] or self.kept.setdefault(name, message_id) != message_id
            ):
                stale.append(self._held[message_id])
        failed = self._stack.queues.delete(stale)
        for message in stale:
            if message in failed:
                self._stuck.add(names[message.id][0])
            else:
                self._removed.add(names[message.id])
                del self._held[message.id]


def _name_of(message: Message) -> _Name:
    try:
        announcement = msgspec.json.decode(message.body, type=_Announcement)
    except msgspec.DecodeError:
        return "", 0
    return announcement.id, announcement.replays
