"""The names of one stage's AWS resources. CDK creates them and everything else finds them by these."""

import re
from dataclasses import dataclass
from typing import Literal

from factbus.errors import FactbusError

DEFAULT_STAGE = "dev"
DEFAULT_SIGNING_SECRET = "signing-key"
Intake = Literal["high", "normal", "catch-all", "private"]


@dataclass(frozen=True)
class Names:
    stage: str = DEFAULT_STAGE

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,14}", self.stage):
            raise FactbusError(
                f"{self.stage!r} cannot name a stage: use up to 15 lower-case letters, digits and hyphens"
            )

    @property
    def bus(self) -> str:
        """Also the CloudFormation stack's name."""
        return f"factbus-{self.stage}"

    def resource(self, suffix: str) -> str:
        # No stage holds an underscore, so a grant by prefix never reaches into another stage.
        return f"{self.bus}_{suffix}"

    def intake(self, which: Intake) -> str:
        return self.resource(f"intake_{which}")

    @property
    def chores(self) -> str:
        """Asks the stack to wrap up a delivery, or to look at a consumer's waiting ones."""
        return self.resource("chores")

    def dlq(self, registry: str | None = None) -> str:
        """Holds a message for each open dead letter. An agent registry has its own."""
        return self.resource(f"dlq_{registry}" if registry else "dlq")

    @property
    def transport_dlq(self) -> str:
        """Catches what a rule could not hand off, and what an intake queue gave up on."""
        return self.resource("transport_dlq")

    @property
    def doorbell_dlq(self) -> str:
        """Catches worn-out doorbells and chores. Nothing is lost there: the sweep rings again."""
        return self.resource("doorbell_dlq")

    @property
    def secrets_prefix(self) -> str:
        return f"/factbus/{self.stage}/"

    @property
    def manifest_parameter(self) -> str:
        return f"/factbus-stacks/{self.stage}"
