"""Consumers that are Python functions."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from factbus.domain.config.consumer import Consumer
from factbus.domain.config.fields import ConsumerName, Duration, Section
from factbus.domain.deploy_bound import NEEDS_DEPLOY

LONGEST_WORK_SECONDS = 100 * 60  # six times this must fit the 12 hours for which SQS hides a message
LONGEST_LAMBDA_WORK_SECONDS = 870  # Lambda's 15 minutes, less the time to lease and to settle


def _handler(text: str) -> str:
    module, colon, function = text.partition(":")
    words = [*module.split("."), *function.split(".")]
    if not colon or module.endswith(".py") or not all(word.isidentifier() for word in words):
        raise ValueError("must be module:function, such as investigator:handle; `code` names its folder")
    return text


class LambdaSettings(Section):
    memory_mb: Annotated[int, Field(ge=128, le=10240)] = 1024
    environment: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]+$")], str] = Field(
        default_factory=dict
    )


class AgentConsumer(Consumer):
    type: Literal["agent"]
    registry: ConsumerName | None = None
    """The agents of one registry may send messages to each other, and share a DLQ."""
    handler: Annotated[str, AfterValidator(_handler)] | None = None
    code: str = "."
    """The folder that holds the handler's module, from the config folder."""
    runs_on: Annotated[Literal["worker", "lambda"], NEEDS_DEPLOY] = "worker"
    function: Annotated[LambdaSettings, NEEDS_DEPLOY] = Field(default_factory=LambdaSettings)
    format: Literal["factbus", "cloudevents"] = "factbus"
    on_store_error: Literal["process", "wait"] = "process"
    timeout_seconds: Annotated[Duration, Field(le=LONGEST_WORK_SECONDS)] = 300.0

    @property
    def runs_as_lambda(self) -> bool:
        return self.runs_on == "lambda"

    @property
    def built_in(self) -> dict[str, Any]:
        """What a deploy writes into its Lambda function, and `apply` therefore cannot change."""
        fields = {"handler", "code", "format", "on_store_error", "timeout_seconds", "max_in_flight"}
        return self.model_dump(include=fields) if self.runs_as_lambda else {}

    @property
    def dlq_registry(self) -> str | None:
        return self.registry
