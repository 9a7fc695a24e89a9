"""JSON Schemas of the config files, for editors. They take what the loader takes before it converts."""

from typing import Any

from pydantic import BaseModel, create_model

from factbus.config.folder import FILES
from factbus.domain.config import Config
from factbus.domain.config.fields import Section
from factbus.domain.config.machine import Machine
from factbus.domain.config.settings import Settings
from factbus.domain.event import Event
from factbus.domain.spelling import did_you_mean
from factbus.errors import FactbusError

FILE_SCHEMAS = {file.removesuffix(".yaml"): section for section, file in FILES.items()} | {
    "machine": "machine"
}
NAMES = (*FILE_SCHEMAS, "event")
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_VARIABLE = {"type": "string", "pattern": r"\$\{"}
_NUMBER_AS_TEXT = {"type": "string", "pattern": r"^\s*(rate\()?\s*[0-9.]+\s*(%|[A-Za-z]*)\s*\)?\s*$"}


def editor_schema(name: str) -> dict[str, Any]:
    name = name.removesuffix(".yaml")
    if name == "event":
        return _DIALECT | Event.model_json_schema()
    if name not in FILE_SCHEMAS:
        raise FactbusError(f"there is no schema named {name}; {did_you_mean(name, NAMES)}")
    schema = _file_model(FILE_SCHEMAS[name]).model_json_schema()
    for model in (schema, *schema.get("$defs", {}).values()):
        if "properties" in model:
            model["properties"] = {key: _as_written(each) for key, each in model["properties"].items()}
    return _DIALECT | schema | {"title": f"factbus {name}.yaml", "patternProperties": {"^x-": {}}}


def _file_model(section: str) -> type[BaseModel]:
    if section == "settings":
        return Settings
    if section == "machine":
        return Machine
    fields: dict[str, Any] = {section: (Config.model_fields[section].annotation, ...)}
    return create_model("File", __base__=Section, **fields)


def _as_written(field: dict[str, Any]) -> dict[str, Any]:
    """One value may stand for a list, `15m` or `5%` for a number, and a variable for any value."""
    kinds = [each.get("type") for each in field.get("anyOf", [field])]
    if "const" in field or "object" in kinds or "$ref" in field:
        return field
    others = [_VARIABLE]
    if "number" in kinds or "integer" in kinds:
        others.append(_NUMBER_AS_TEXT)
    if field.get("type") == "array":
        others.append(field.get("items", {}))
    return {"anyOf": [field, *others]}
