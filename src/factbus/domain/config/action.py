"""Consumers that act on the worker's machine."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from factbus.domain.config.consumer import Consumer
from factbus.domain.config.fields import Duration, Section
from factbus.domain.confinement import check_command
from factbus.domain.templates import PLACEHOLDER, checked


def _fixed(folder: str) -> str:
    if PLACEHOLDER.search(folder):
        raise ValueError("cannot come from the event")
    return folder


Text = Annotated[str, Field(strict=True), AfterValidator(checked)]
"""Never a number made into text, which would turn 0644 into 644, and 3.10 into 3.1."""
Value = Annotated[Any, AfterValidator(checked)]
Folder = Annotated[str, Field(min_length=1), AfterValidator(_fixed)]


class ActionConsumer(Consumer):
    """What it does is in machine.yaml, which never leaves its machine."""

    type: Literal["action"]


class FileAction(Section):
    folder: Folder
    path: Text
    content: Value = "{{event}}"

    @field_validator("path")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        if {"", ".", "..", "~"} & set(path.removeprefix("./").split("/")):
            raise ValueError("must be a file inside `folder`, such as logs/{{correlation_id}}.jsonl")
        return path.removeprefix("./")


class CommandAction(Section):
    command: Annotated[tuple[Text, ...], Field(min_length=1)]
    folder: Folder = "."
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Text] = Field(default_factory=dict)
    timeout_seconds: Duration | None = None

    @field_validator("command", mode="before")
    @classmethod
    def _is_a_list(cls, command: object) -> object:
        if not isinstance(command, list | tuple):
            raise ValueError("must be a list, such as [make, test], as no shell is used")
        return command

    @field_validator("command")
    @classmethod
    def _is_chosen_here(cls, command: tuple[str, ...]) -> tuple[str, ...]:
        check_command(command)
        return command


class MemoryAction(Section):
    key: Annotated[Text, Field(min_length=1)]
    value: Value = "{{payload}}"


class Action(Section):
    write: FileAction | None = None
    append: FileAction | None = None
    run: CommandAction | None = None
    remember: MemoryAction | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(each is not None for each in self.__dict__.values()) != 1:
            raise ValueError("needs exactly one of write, append, run and remember")
        return self
