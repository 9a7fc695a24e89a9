"""Text in machine.yaml that takes values from an event: `{{payload.agent}}`, or `{{payload.cost?}}`."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from factbus.domain import jsontext
from factbus.domain.event import Event
from factbus.domain.spelling import did_you_mean
from factbus.errors import FactbusError

Fields = Mapping[str, Any]
PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_][^\s{}?]*)(\??)\s*\}\}")
ABSENT: Any = object()
"""Stands for an optional value that the event lacks."""
_ROOTS = (*(name for name in Event.model_fields if name != "ref"), "name", "event", "delivery_key")


class UnfitEventError(FactbusError):
    """The event cannot be used as machine.yaml declares, and no retry would change that."""


def fields_of(event: Event, delivery_key: str) -> Fields:
    detail = event.detail()
    return {**detail, "name": event.name, "event": detail, "delivery_key": delivery_key}


def checked(template: Any) -> Any:
    """Raises ValueError for a placeholder that no event could fill."""
    for text in _texts(template):
        for found in PLACEHOLDER.finditer(text):
            if (root := found[1].partition(".")[0]) not in _ROOTS:
                advice = did_you_mean(root, _ROOTS) or f"for a payload's field, write payload.{found[1]}"
                raise ValueError(f"{root} is not a field of an event; {advice}")
        if re.search(r"\{\{?\s*payload\b", PLACEHOLDER.sub("", text)):
            raise ValueError("has a broken placeholder; write it as {{payload.field}}")
    return template


def filled(template: Any, fields: Fields) -> Any:
    """A lone placeholder keeps its value's JSON type. An absent value is left out of what holds it."""
    if isinstance(template, dict):
        pairs = ((filled_text(key, fields), filled(item, fields)) for key, item in template.items())
        return {key: item for key, item in pairs if item is not ABSENT}
    if isinstance(template, list):
        return [item for item in (filled(each, fields) for each in template) if item is not ABSENT]
    if not isinstance(template, str):
        return template
    lone = PLACEHOLDER.fullmatch(template)
    return _value(lone, fields) if lone else filled_text(template, fields)


def filled_text(template: str, fields: Fields, escape: Callable[[str], str] = str) -> str:
    """One pass, so a placeholder inside event text stays text. `escape` sees only the event's text."""
    return PLACEHOLDER.sub(lambda found: escape(as_text(_value(found, fields))), template)


def as_text(value: object) -> str:
    if value is ABSENT:
        return ""
    return value if isinstance(value, str) else jsontext.dumps(value).decode()


def _value(placeholder: re.Match[str], fields: Fields) -> Any:
    path, optional = placeholder.groups()
    value: Any = fields
    for step in path.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step, ABSENT) if isinstance(value, Mapping) else ABSENT
    if optional:
        return ABSENT if value is None else value
    if value is ABSENT:
        raise UnfitEventError(f"the event has no {path}; if it may be absent, write {{{{{path}?}}}}")
    return value


def _texts(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for each in [*template, *template.values()] if isinstance(template, dict) else template:
            yield from _texts(each)
