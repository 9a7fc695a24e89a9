"""Whether a consumer is being called: its pause and its circuit."""

from collections.abc import Mapping

from msgspec.structs import replace

from factbus.domain.answer import Answer
from factbus.domain.decision import Record

OPENS_AT = 3
"""Distinct deliveries in a row that were unreachable, so that one poison event never opens it."""
_LONGEST_PROBE_WAIT = 30


class Circuit(Record, frozen=True):
    suspects: tuple[str, ...] = ()
    opened_at: float | None = None
    probe_at: float = 0
    reason: str = ""

    @property
    def is_open(self) -> bool:
        return self.opened_at is not None

    def after(self, answers: Mapping[str, Answer], now: float) -> "Circuit":
        """The circuit after these answers, by delivery key."""
        if any(answer.kind != "unreachable" for answer in answers.values()):
            return Circuit()
        suspects = tuple(sorted({*self.suspects, *answers})[:OPENS_AT])
        if len(suspects) < OPENS_AT:
            return replace(self, suspects=suspects)
        opened_at = self.opened_at or now
        last = list(answers.values())[-1]
        wait = min(max(2, (now - opened_at) / 2, last.retry_after or 0), _LONGEST_PROBE_WAIT)
        return Circuit(suspects=suspects, opened_at=opened_at, probe_at=now + wait, reason=last.detail)


class Gate(Record, frozen=True):
    paused: bool = False
    circuit: Circuit = Circuit()

    @property
    def holds(self) -> bool:
        return self.paused or self.circuit.is_open

    def may_probe(self, now: float) -> bool:
        return not self.paused and self.circuit.is_open and now >= self.circuit.probe_at

    @property
    def why(self) -> str:
        return "the consumer is paused" if self.paused else self.circuit.reason
