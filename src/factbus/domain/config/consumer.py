"""What every consumer in workflow-registry.yaml has, whatever its type."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from factbus.domain import limits
from factbus.domain.config.alerts import Thresholds
from factbus.domain.config.fields import Duration, Many, Prose, Section

if TYPE_CHECKING:
    from factbus.domain.config.settings import Settings

_DAY = 86400


class Consumer(Section):
    type: str
    description: Prose = ""
    sla_seconds: Duration | None = None
    timeout_seconds: Annotated[Duration, Field(le=limits.CALL_SECONDS)] = 10.0
    max_in_flight: Annotated[int, Field(ge=2, le=1000)] = 8
    max_wait: Annotated[Duration, Field(le=30 * _DAY)] | None = None
    clearance: Many[str] = ()
    privileged: bool = False
    expect_every: Duration | None = None
    """It raises an alert when it has had no work for this long."""
    alerts: Thresholds = Field(default_factory=Thresholds)

    @classmethod
    def with_defaults(cls, raw: dict[str, Any], settings: "Settings") -> dict[str, Any]:
        """The registry's entry, with what settings.yaml supplies for this type of consumer."""
        return raw

    @property
    def pulled(self) -> bool:
        """Whether a worker takes its deliveries, and not the relay function."""
        return True

    @property
    def dlq_registry(self) -> str | None:
        """The agent registry whose DLQ takes its dead letters."""
        return None

    @property
    def takes_deliveries(self) -> bool:
        """False for one that is in the registry only to be watched. It needs no route and no queue."""
        return True

    @property
    def secret_names(self) -> tuple[str, ...]:
        return ()

    @property
    def max_wait_seconds(self) -> float:
        return self.max_wait or (7 * _DAY if self.pulled else _DAY)
