"""Consumers that update a conductor's state file."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from factbus.domain.config.consumer import Consumer
from factbus.domain.config.fields import Section
from factbus.domain.config.routes import Match
from factbus.domain.patterns import Pattern, PatternError
from factbus.domain.templates import PLACEHOLDER, checked

OWN_KEY = "_factbus"
"""The one key of the state file that is factbus's own."""
_TAKES = {"set": {"value"}, "append": {"value", "keep"}, "increment": {"by"}}


def steps_of(key: str) -> list[str]:
    """Splits at the dots outside placeholders, so that a dot in event text starts no new level."""
    return re.split(r"\.(?![^{}]*\}\})", key)


def _key(key: str) -> str:
    if "" in steps_of(key) or steps_of(key)[0] == OWN_KEY:
        raise ValueError(f"must be keys joined by dots, such as agents.last, outside {OWN_KEY}")
    return key


Key = Annotated[str, AfterValidator(checked), AfterValidator(_key)]


class ConductorConsumer(Consumer):
    """Its file and operations are in machine.yaml, which never leaves its machine."""

    type: Literal["conductor"]


class Operation(Section):
    match: Match | None = None
    set: Key | None = None
    append: Key | None = None
    increment: Key | None = None
    value: Annotated[Any, AfterValidator(checked)] = None
    by: Annotated[Any, AfterValidator(checked)] = 1
    keep: Annotated[int, Field(ge=1, le=10_000)] = 200

    @field_validator("match")
    @classmethod
    def _is_a_pattern(cls, match: Match | None) -> Match | None:
        try:
            if match and match.filter():
                Pattern(match.filter())
        except PatternError as error:
            raise ValueError(error.reason) from None
        return match

    @field_validator("by")
    @classmethod
    def _is_a_number(cls, by: Any) -> Any:
        if type(by) not in (int, float) and not PLACEHOLDER.fullmatch(str(by)):
            raise ValueError('must be a number, or one placeholder such as "{{payload.cost_usd}}"')
        return by

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        verbs = [verb for verb in _TAKES if getattr(self, verb)]
        if len(verbs) != 1:
            raise ValueError("needs exactly one of set, append and increment")
        if stray := self.model_fields_set - {"match", *verbs, *_TAKES[verbs[0]]}:
            raise ValueError(f"{verbs[0]} takes no {min(stray)}")
        if not self.increment and "value" not in self.model_fields_set:
            raise ValueError(f"{verbs[0]} needs a value")
        return self


class Conductor(Section):
    state_file: Annotated[str, Field(min_length=1)] = "conductor-state.json"
    operations: Annotated[tuple[Operation, ...], Field(min_length=1)]
