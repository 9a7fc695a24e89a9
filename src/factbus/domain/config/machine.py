"""machine.yaml: what consumers may do on one machine. It is no part of the config that is deployed."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from factbus.domain.config.action import Action
from factbus.domain.config.conductor import Conductor
from factbus.domain.config.fields import ConsumerName, Section

_MayBeEmpty = BeforeValidator(lambda value: {} if value is None else value)


class Machine(Section):
    conductors: Annotated[dict[ConsumerName, Conductor], _MayBeEmpty] = Field(default_factory=dict)
    actions: Annotated[dict[ConsumerName, Action], _MayBeEmpty] = Field(default_factory=dict)
    memory_file: Annotated[str, Field(min_length=1)] = "memory.sqlite3"
