"""What came of handing a delivery to its consumer, in terms that are the same for every type."""

from typing import Literal

from factbus.domain.decision import Record

AnswerKind = Literal[
    "completed",  # the work is done
    "acknowledged",  # taken, and its end can be learnt later
    "unconfirmed",  # taken, with no way to learn more
    "shadowed",  # taken by the shadow receiver, in the consumer's place
    "expired",  # a command that was past its expiry, and not run
    "failed",  # spends an attempt
    "refused",  # a permanent mistake, so a dead letter at once
    "unreachable",  # nothing ran, and no attempt is spent
]


class Answer(Record, frozen=True):
    kind: AnswerKind
    detail: str = ""
    """For the trace and the dead letter. It holds no payload value and no secret."""
    retry_after: float | None = None
    """Seconds until the next try, or after an acknowledgement until the next look."""
    execution_id: str | None = None
    result: str | None = None
    """JSON text, of at most `limits.RESULT_BYTES`."""
    processed: bool = False
    """For a failure: the consumer's work ran, and it was that which failed."""
    seconds: float | None = None
    """How long the work took, where that is known better than the time until the answer."""

    @property
    def taken(self) -> bool:
        """The consumer has it, or has done it."""
        return self.kind in ("completed", "acknowledged", "unconfirmed", "shadowed")
