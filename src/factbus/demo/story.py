"""What the demo does and says. Each claim is checked before it is made."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from factbus.aws.stack import Stack
from factbus.domain.dead_letter import DeadLetter, Kind, LetterFilter
from factbus.domain.delivery import DeliveryKey
from factbus.domain.event import Event
from factbus.domain.fact import Sighting, fact_key
from factbus.errors import FactbusError
from factbus.operations.replay import replay
from factbus.producing.publisher import Publisher
from factbus.shipped import shipped

T = TypeVar("T")
API_KEY_SECRET = "n8n-api-key"
_PATIENCE_SECONDS = 90
_FANNED_OUT = ("self-healing", "notification")
_FAILING = "session-metrics"


class Workflows(Protocol):
    url: str
    path_prefix: str

    def runs(self, workflow: str, event_id: str) -> int: ...

    def set_broken(self, workflow: str, broken: bool) -> None: ...


def write_config(folder: Path, workflows: Workflows, *, with_api: bool) -> Path:
    folder.mkdir()
    shutil.copy(shipped("config") / "taxonomy.yaml", folder)
    for file in (Path(__file__).parent / "config").iterdir():
        text = file.read_text(encoding="utf-8").replace("${N8N_URL}", workflows.url)
        text = text.replace("${PREFIX}", workflows.path_prefix)
        (folder / file.name).write_text(text, encoding="utf-8")
    if with_api:
        with (folder / "settings.yaml").open("a", encoding="utf-8") as settings:
            settings.write(f"  api_key_secret: {API_KEY_SECRET}\n")
    return folder


class Story:
    def __init__(self, stack: Stack, workflows: Workflows, say: Callable[[str], None]) -> None:
        self._stack = stack
        self._workflows = workflows
        self._say = say
        self._publisher = Publisher("demo", stack.names.stage, clients=stack.clients)

    def tell(self) -> None:
        failure = self._publisher.event(
            "agent.fail", {"agent": "builder", "error": "tests failed"}, id="run-42"
        )
        self._fan_out(failure)
        self._repeat(failure)
        self._conflict(failure)
        self._invalid()
        self._replay(self._dead_letter())
        self._expect(self._runs(failure) == [1, 1], "each consumer of run-42 to have run once in all")

    def _fan_out(self, event: Event) -> None:
        self._say("\n1. An event fans out: agent.fail run-42 is published.")
        self._publisher.publish([event])
        for consumer in _FANNED_OUT:
            self._wait_for_state(event, consumer, "completed")
        self._expect(self._runs(event) == [1, 1], "one run of each workflow")
        self._say(f"   It is one fact, and {' and '.join(_FANNED_OUT)} each completed it.")

    def _repeat(self, event: Event) -> None:
        self._say("2. Its producer retries, and sends it again.")
        [sent] = self._publisher.publish([event])
        [seen] = self._wait(lambda: self._stack.facts.under_bus_id(sent.bus_event_id, 2), "the repeat")
        self._expect(isinstance(seen, Sighting) and seen.outcome == "duplicate", "a duplicate")
        self._expect(self._runs(event) == [1, 1], "no second run")
        self._say("   It is noted as a duplicate. No consumer is called.")

    def _conflict(self, event: Event) -> None:
        self._say("3. The id run-42 is used again, with another payload.")
        self._publisher.publish([event.with_payload({**event.payload, "error": "out of memory"})])
        self._say(f"   Refused as a conflict, with both versions kept: {self._letter('conflict').reason}")

    def _invalid(self) -> None:
        self._say("4. An event breaks its schema.")
        self._publisher.emit("security.vulnerability_found", {"severity": "dire"})
        reason = self._letter("rejected").reason
        self._expect("severity" in reason, "the reason to name the field")
        self._say(f"   Rejected, and kept: {reason}")

    def _dead_letter(self) -> tuple[Event, DeadLetter]:
        self._say(f"5. The workflow {_FAILING} is broken, and session.end is published.")
        self._workflows.set_broken(_FAILING, True)
        event = self._publisher.emit("session.end", {"session_id": "s-7"}).event
        letter = self._letter("exhausted")
        self._expect(self._workflows.runs(_FAILING, event.id or "") == letter.attempts == 3, "three attempts")
        self._wait(lambda: self._dlq_depth() == 3, "three messages in the SQS dead-letter queue")
        self._say(f"   After {letter.attempts} attempts it is in {self._stack.names.dlq()}: {letter.reason}")
        return event, letter

    def _replay(self, dead: tuple[Event, DeadLetter]) -> None:
        event, letter = dead
        self._say("6. The workflow is mended, and its dead letter is replayed.")
        self._workflows.set_broken(_FAILING, False)
        outcomes = [each.outcome for each in replay(self._stack, [letter])]
        self._expect(outcomes == ["retrying"], "the replay to be accepted")
        self._wait_for_state(event, _FAILING, "completed")
        self._wait(lambda: self._dlq_depth() == 2, "the message to leave the queue")
        self._say("   It completed under the same delivery key, and left the queue.")

    def _runs(self, event: Event) -> list[int]:
        return [self._workflows.runs(each, event.id or "") for each in _FANNED_OUT]

    def _dlq_depth(self) -> int:
        return sum(self._stack.queues.depth(self._stack.names.dlq()) or ())

    def _letter(self, kind: Kind) -> DeadLetter:
        letters = self._stack.dead_letters
        return self._wait(lambda: next(letters.find(LetterFilter(kind=kind), self._stack.now()), None), kind)

    def _wait_for_state(self, event: Event, consumer: str, state: str) -> None:
        key = DeliveryKey(fact_key(event.source, event.id or ""), consumer)
        self._wait(lambda: getattr(self._stack.deliveries.get(key), "state", None) == state, f"{consumer}")

    def _wait(self, look: Callable[[], T | None], what: str) -> T:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (found := look()):
            self._expect(time.monotonic() < deadline, f"{what} within {_PATIENCE_SECONDS} s")
            time.sleep(0.1)
        return found

    @staticmethod
    def _expect(holds: Any, what: str) -> None:
        if not holds:
            raise FactbusError(f"the demo did not go as told: expected {what}")
