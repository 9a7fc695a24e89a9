"""Each payload schema compiles on its own, and says what its author meant."""

import difflib
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from factbus.config.problems import Place, Problem
from factbus.domain.builtin_types import BUILTIN_TYPES
from factbus.domain.config import Config
from factbus.domain.schemas import compile_schema

_OFTEN_MISSPELT = (
    *("required", "properties", "additionalProperties", "type", "enum", "items", "pattern"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
)
_LOOKALIKES = {"additionalItems", "patternProperties", "minProperties", "maxProperties"}


def check(config: Config) -> Iterator[Problem]:
    for category, declared in config.categories.items():
        for name, event_type in declared.types.items() if category not in BUILTIN_TYPES else ():
            for version, schema in event_type.schemas.items():
                yield from _schema(schema, ("categories", category, "types", name, "schemas", version))


def _schema(schema: dict[str, Any], path: Place) -> Iterator[Problem]:
    try:
        compile_schema(schema)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        reason = str(error).partition("\n")[0][:300]
        place = (*path, *getattr(error, "instance_path", ()))
        yield Problem(place, f"is not a usable JSON Schema: {reason}", _advice(reason, place, error))
        return
    if "object" not in schema.get("type", "object"):
        yield Problem((*path, "type"), "a payload is always an object", "write `type: object`")
    yield from _misspelt_keywords(schema, path)


def _advice(reason: str, place: Place, error: Exception) -> str:
    if "etriev" in reason:
        return "a $ref reaches only into its own schema; share a part with a YAML anchor"
    written = getattr(error, "instance", "")
    if place[-1] == "type" and None in (written if isinstance(written, list) else [written]):
        return 'as a type, write "null" in quotes'
    return ""


def _misspelt_keywords(schema: Any, path: Place) -> Iterator[Problem]:
    """JSON Schema ignores a keyword that it does not know, so a typo would check nothing."""
    if not isinstance(schema, dict):
        return
    for key in sorted(schema.keys() - {*_OFTEN_MISSPELT, *_LOOKALIKES}):
        if near := difflib.get_close_matches(key, _OFTEN_MISSPELT, 1, 0.8):
            yield Problem((*path, key), "is no keyword", f"did you mean {near[0]}?", warning=True)
    yield from _misspelt_keywords(schema.get("items"), (*path, "items"))
    for name, inner in schema.get("properties", {}).items():
        yield from _misspelt_keywords(inner, (*path, "properties", name))
