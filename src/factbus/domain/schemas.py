"""Checks an event against the taxonomy: its type, its version, and its payload's JSON Schema."""

import json
from collections.abc import Iterable
from typing import Any

import jsonschema_rs

from factbus.domain.builtin_types import MESSAGE, MESSAGE_SCHEMAS
from factbus.domain.config import Config
from factbus.domain.config.taxonomy import EventType
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.spelling import did_you_mean

_SHOWN = 200
# What these keywords say comes from the schema alone, so it can be quoted.
_QUOTABLE = {"options", "limit", "pattern", "format", "expected_value", "multiple_of"}


def compile_schema(schema: dict[str, Any]) -> jsonschema_rs.Validator:
    """A `$ref` reaches only into the schema itself: nothing is fetched, and no file is read."""
    return jsonschema_rs.validator_for(schema, offline=True, mask="the value")


class Schemas:
    def __init__(self, config: Config) -> None:
        self._undeclared_message = MESSAGE not in (declared := config.event_types)
        self._types = {MESSAGE: EventType(schemas=MESSAGE_SCHEMAS)} | declared
        self._validators: dict[tuple[str, int], jsonschema_rs.Validator] = {}

    def validate(self, event: Event) -> None:
        if event.name == MESSAGE and event.to is None and self._undeclared_message:
            raise InvalidEventError(f"to: is required, unless taxonomy.yaml declares {MESSAGE} for routing")
        key = (event.name, event.version)
        if key not in self._validators:
            self._validators[key] = compile_schema(self._schema(*key))
        try:
            self._validators[key].validate(event.payload)
        except jsonschema_rs.ValidationError as error:
            raise InvalidEventError(_reason(error)) from None

    def _schema(self, name: str, version: int) -> dict[str, Any]:
        if name not in self._types:
            advice = did_you_mean(name, self._types) or "add it to taxonomy.yaml"
            raise InvalidEventError(f"type: {name} is not in the taxonomy; {advice}")
        schemas = self._types[name].schemas
        if version not in schemas:
            known = ", ".join(map(str, sorted(schemas)))
            raise InvalidEventError(f"version: {name} has no version {version}; the taxonomy has {known}")
        return schemas[version]


def _reason(error: jsonschema_rs.ValidationError) -> str:
    """Built from the keyword that failed, since the validator's own message may quote the payload."""
    path, keyword = error.instance_path, error.kind.name
    facts: dict[str, Any] = error.kind.as_dict()
    if keyword == "required":
        return f"{_path([*path, facts['property']])}: is required"
    if keyword in ("additionalProperties", "unevaluatedProperties") and facts.get("unexpected"):
        return f"{_path([*path, facts['unexpected'][0]])}: is not a field that the schema allows"
    if keyword == "type":
        return f"{_path(path)}: must be of type {' or '.join(facts['types'])}"
    wanted = "".join(f" {json.dumps(facts[key], default=str)[:_SHOWN]}" for key in _QUOTABLE & facts.keys())
    if keyword == "enum":
        return f"{_path(path)}: must be one of{wanted}"
    return f"{_path(path)}: breaks the schema's {keyword}{wanted}"


def _path(steps: Iterable[str | int]) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:64]}" for step in steps)
    return "payload" + "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:_SHOWN])
