"""Builds a Config from what is valid in the files, so that one broken entry hides no other's faults."""

import re
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from factbus.config.entries import models_in, validated
from factbus.config.problems import Place, Problem
from factbus.domain.builtin_types import BUILTIN_TYPES
from factbus.domain.config import AnyConsumer, Config
from factbus.domain.config.consumer import Consumer
from factbus.domain.config.fields import ConsumerName
from factbus.domain.config.routes import Route
from factbus.domain.config.settings import Settings
from factbus.domain.config.taxonomy import Category, EventType
from factbus.domain.config.webhook import WebhookConsumer
from factbus.domain.event import WORD
from factbus.domain.spelling import did_you_mean

CONSUMER_TYPES: dict[str, type[Consumer]] = {
    name: model
    for model in models_in(AnyConsumer)
    if issubclass(model, Consumer)
    for name in get_args(model.model_fields["type"].annotation)
}
_CONSUMER_NAME: TypeAdapter[str] = TypeAdapter(ConsumerName)
_NAME_ADVICE = "use up to {} letters, digits, _ and -, and start with a letter"


class Draft:
    def __init__(self, documents: dict[str, Any]) -> None:
        """Takes each file's content, by the name of its section of the Config."""
        self.problems: list[Problem] = []
        self.unread: set[Place] = set()
        """Sections and entries that are missing from the draft, or have only a stand-in."""
        self.route_positions: list[int] = []
        """Where each of the draft's routes stands in the file."""
        raw = {k: v for k, v in self._mapping(documents["settings"], ("settings",)).items() if k[:2] != "x-"}
        settings = validated(Settings, raw, ("settings",), self.problems) or Settings()
        categories = self._mapping(self._section(documents, "categories"), ("categories",))
        consumers = self._mapping(self._section(documents, "consumers"), ("consumers",))
        self.config = Config(
            categories={name: self._category(name, each) for name, each in categories.items()},
            routes=self._routes(self._section(documents, "routes")),
            consumers={
                name: self._consumer(name, each, settings)
                for name, each in consumers.items()
                if self._names_a_consumer(name)
            },
            settings=settings,
        )

    def _give_up(self, path: Place, message: str, suggestion: str) -> None:
        self.problems.append(Problem(path, message, suggestion))
        self.unread.add(path)

    def _section(self, documents: dict[str, Any], section: str) -> Any:
        document = documents[section]
        if not isinstance(document, dict) or section not in document:
            self._give_up((section,), "is required", f"start the file with `{section}:`, and indent the rest")
            return None
        for key in document:
            if key != section and not key.startswith("x-"):  # x- keys are for holding anchors
                advice = f"indent it under `{section}:`, or remove it"
                self.problems.append(Problem((section, "..", key), "is not a known key", advice))
        return document[section]

    def _mapping(self, raw: Any, path: Place) -> dict[str, Any]:
        if raw is not None and not isinstance(raw, dict):
            self._give_up(path, "must be a mapping", "write `name:` lines, without a leading dash")
        return raw if isinstance(raw, dict) else {}

    def _category(self, name: str, raw: Any) -> Category:
        path = ("categories", name)
        fields = self._mapping(raw, path)
        types = self._mapping(fields.get("types"), (*path, "types"))
        if types and name in BUILTIN_TYPES:
            advice = "set only retention here, and put your own types in another category"
            self.problems.append(Problem((*path, "types"), f"the types of {name} are built in", advice))
        for place in (path, *((*path, "types", each) for each in types)):
            if not re.fullmatch(WORD, place[-1]):
                self.problems.append(Problem(place, "is not a valid name", _NAME_ADVICE.format(63)))
        built = {
            key: validated(EventType, each, (*path, "types", key), self.problems)
            or EventType(schemas={1: {}})
            for key, each in types.items()
        }
        category = validated(Category, fields | {"types": {}}, path, self.problems) or Category()
        return category.model_copy(update={"types": built})

    def _routes(self, raw: Any) -> tuple[Route, ...]:
        if isinstance(raw, dict) and "match" in raw:
            raw = [raw]
        if not isinstance(raw, list | None):
            self._give_up(("routes",), "must be a list", "start each route with `- name:`")
            return ()
        routes = []
        for position, each in enumerate(raw or ()):
            if route := validated(Route, each, ("routes", position), self.problems):
                routes.append(route)
                self.route_positions.append(position)
        return tuple(routes)

    def _names_a_consumer(self, name: str) -> bool:
        try:
            return bool(_CONSUMER_NAME.validate_python(name))
        except ValidationError:
            self._give_up(("consumers", name), "is not a valid name", _NAME_ADVICE.format(48))
            return False

    def _consumer(self, name: str, raw: Any, settings: Settings) -> Any:
        path = ("consumers", name)
        fields = self._mapping(raw, path)
        kind = str(fields.get("type") or "")
        if model := CONSUMER_TYPES.get(kind):
            if consumer := validated(model, model.with_defaults(fields, settings), path, self.problems):
                return consumer
        elif path not in self.unread:
            message = f"{kind} is not a type of consumer" if kind else "is required"
            self.problems.append(Problem((*path, "type"), message, did_you_mean(kind, CONSUMER_TYPES)))
        self.unread.add(path)
        stand_in = {"type": "webhook", "url": "https://invalid/", "clearance": fields.get("clearance")}
        return validated(WebhookConsumer, stand_in, path, [])
