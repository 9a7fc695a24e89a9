"""Validates one entry of a file against its model, and words what is wrong with it."""

import copy
import re
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from factbus.config.problems import Place, Problem
from factbus.domain.spelling import did_you_mean

Model = TypeVar("Model", bound=BaseModel)
_REPAIRS = 4
_NAME_PATTERN = re.compile(r"\^\[A-Za-z0-9]\[A-Za-z0-9([_.-]+)]\{0,(\d+)}\$")
_MAPPING = ("must be a mapping", "write `key: value` lines, indented under it")
_WORDING = {
    "missing": ("is required", "add it"),
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "string_type": ("must be text", "give one value, in quotes"),
    "too_short": ("must not be empty", "add an entry"),
}


def validated(model: type[Model], raw: Any, path: Place, problems: list[Problem]) -> Model | None:
    """After a fault, what is valid of the entry, so that later checks still see it; or else None."""
    for repairs in range(_REPAIRS):
        try:
            return model.model_validate(raw)
        except ValidationError as failure:
            errors = failure.errors(include_input=True)
        if repairs == 0:
            problems.extend(_problems(model, errors, path))
            raw = copy.deepcopy(raw)
        for error in errors:
            _remove(raw, error["loc"])
    return None


def models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in models_in(argument)]


def _problems(model: type[BaseModel], errors: list[ErrorDetails], path: Place) -> Iterator[Problem]:
    advice = {
        error["loc"]: did_you_mean(str(error["loc"][-1]), _keys_at(model, error["loc"][:-1]))
        for error in errors
        if error["type"] == "extra_forbidden"
    }
    misspelt = {(place[:-1], text) for place, text in advice.items()}
    holders = {error["loc"][:length] for error in errors for length in range(len(error["loc"]))}
    for error in errors:
        place = error["loc"]
        if error["type"] == "too_short" and place in holders:
            continue  # pydantic counts only the valid entries, so the list is not really empty
        if error["type"] == "extra_forbidden":
            yield Problem((*path, *place), "is not a known key", advice[place] or "remove it")
        elif error["type"] != "missing" or (place[:-1], f"did you mean {place[-1]}?") not in misspelt:
            yield Problem((*path, *place), *_worded(error))


def _worded(error: ErrorDetails) -> tuple[str, str]:
    if error["type"] in _WORDING:
        return _WORDING[error["type"]]
    if found := _NAME_PATTERN.fullmatch(error.get("ctx", {}).get("pattern", "")):
        if isinstance(error["loc"][-1], int) and "," in str(error["input"]):
            return "is not a valid name", "write several as a list, in brackets: [one, two]"
        signs = " ".join(found[1])
        advice = f"use up to {int(found[2]) + 1} of A-Z a-z 0-9 {signs}, and start with a letter or a digit"
        return "is not a valid name", advice
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    message = message.replace("String should", "must")
    return message, "give it a value, or remove the key" if error["input"] is None else ""


def _keys_at(model: type[BaseModel], place: Place) -> list[str]:
    models = [model]
    for step in place:  # a step that is no field is an index, a name or a union's tag
        fields = [f for each in models for name, f in each.model_fields.items() if (f.alias or name) == step]
        models = [inner for each in fields for inner in models_in(each.annotation)] or models
    return [field.alias or name for each in models for name, field in each.model_fields.items()]


def _remove(raw: Any, place: Place) -> None:
    """Takes out the innermost key on the way to a fault."""
    holder, key = None, None
    for step in place:
        if isinstance(raw, dict) and step in raw:
            holder, key, raw = raw, step, raw[step]
        elif isinstance(raw, list) and isinstance(step, int) and step < len(raw):
            raw = raw[step]
    if holder is not None:
        del holder[key]
