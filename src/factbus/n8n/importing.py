"""Brings the registry up to date with a live n8n, and says what each workflow still needs."""

import os
import re
import unicodedata
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple

from factbus.config.draft import Draft
from factbus.config.folder import FILES, file_of
from factbus.config.problems import ConfigError
from factbus.config.yaml_file import YamlFile
from factbus.domain import limits
from factbus.domain.config import Config
from factbus.domain.config.n8n import SHADOW_PATH, N8nConsumer, webhook_url
from factbus.domain.n8n_needs import Need, needs_of
from factbus.domain.n8n_workflow import Workflow, workflow_of
from factbus.errors import FactbusError
from factbus.n8n.registry_file import RegistryFile

_NAME_LENGTH = 44  # leaves room for a number


class Imported(NamedTuple):
    name: str
    change: Literal["added", "updated", "unchanged", "not found"]
    trigger: str
    workflow_id: str | None
    needs: list[Need]
    route: str | None = None
    """A stub for routing-rules.yaml, if no route leads to it."""


def read_draft(folder: Path) -> Config:
    """Routes may name consumers that are yet to be imported, so they need not be sound."""
    files = {section: YamlFile(file_of(folder, section), os.environ) for section in FILES}
    values = {section: file.value for section, file in files.items()}
    draft = Draft(values | {"consumers": values["consumers"] or {"consumers": {}}})
    needed = [files[section] for section in ("consumers", "settings") if files[section].path.exists()]
    if errors := [error for file in needed for error in file.errors]:
        raise ConfigError("nothing was imported, as the config has errors:", errors)
    if any(problem.path[0] in ("consumers", "settings") for problem in draft.problems):
        raise ConfigError(
            "nothing was imported, as the registry or the settings have errors: run `factbus check`"
        )
    return draft.config


class Import:
    def __init__(self, folder: Path, config: Config, base_url: str, *, shadow: bool = False) -> None:
        self._config = config
        self._base_url = base_url.rstrip("/")
        self._shadow = shadow
        self._file = RegistryFile(file_of(folder, "consumers"))
        self._routed = {config.settings.audit, *(name for route in config.routes for name in route.to)}

    def run(self, workflows: Sequence[Workflow], *, save: bool = True, whole: bool = True) -> list[Imported]:
        """`whole` says that these are all of n8n's workflows, so that an entry without one is stale."""
        shadow_path = self._config.settings.n8n.shadow_path or SHADOW_PATH
        wanted = [each for each in workflows if not each.is_archived and not each.webhook_at(shadow_path)]
        results, known = [], set()
        for name, consumer in self._entries():
            if workflow := workflow_of(consumer, wanted):
                known.add(workflow.id)
                results.append(self._update(name, consumer, workflow))
            elif whole:
                gone = Need(
                    "workflow", "n8n has no such workflow: build it, or remove this entry", blocks=True
                )
                results.append(Imported(name, "not found", consumer.trigger, consumer.workflow_id, [gone]))
        taken = set(self._config.consumers)
        for workflow in sorted(wanted, key=lambda each: (not each.active, each.name.lower(), each.id)):
            if workflow.id not in known:
                taken.add(name := _free_name(workflow, taken))
                results.append(self._add(name, workflow))
        if len(taken) > limits.CONSUMERS:
            raise FactbusError(
                f"that would make {len(taken)} consumers, and the limit is {limits.CONSUMERS}: "
                "tag the workflows that you want in n8n, and pass --tag"
            )
        if save and any(each.change in ("added", "updated") for each in results):
            self._file.save()
        return results

    def _entries(self) -> Iterator[tuple[str, N8nConsumer]]:
        """Those of this n8n."""
        for name, consumer in self._config.consumers.items():
            if isinstance(consumer, N8nConsumer) and consumer.instance_url in ("", self._base_url):
                yield name, consumer

    def _add(self, name: str, workflow: Workflow) -> Imported:
        fields: dict[str, Any] = {"type": "n8n", "description": workflow.description or workflow.name}
        if self._base_url != self._config.settings.n8n.base_url:
            fields["base_url"] = self._base_url
        fields |= _facts_of(workflow, None)
        if self._shadow and workflow.webhooks:
            fields["mode"] = "shadow"
        self._file.set(name, fields)
        consumer = N8nConsumer.model_validate(N8nConsumer.with_defaults(fields, self._config.settings))
        return self._result(name, "added", consumer, workflow)

    def _update(self, name: str, consumer: N8nConsumer, workflow: Workflow) -> Imported:
        """Only what n8n decides is rewritten, and never over a variable or a `url`."""
        written = self._file.written(name)
        changes = {
            key: value
            for key, value in _facts_of(workflow, consumer).items()
            if value != getattr(consumer, key) and "${" not in str(written.get(key))
            if key != "path" or "url" not in written
        }
        self._file.set(name, changes)
        moved = {"url": webhook_url(self._base_url, changes["path"])} if "path" in changes else {}
        after = consumer.model_copy(update=changes | moved)
        return self._result(name, "updated" if changes else "unchanged", after, workflow)

    def _result(
        self,
        name: str,
        change: Literal["added", "updated", "unchanged"],
        consumer: N8nConsumer,
        workflow: Workflow,
    ) -> Imported:
        route = None
        if consumer.takes_deliveries and name not in self._routed:
            route = f'  - name: to-{name}\n    match:\n      events: [CATEGORY.TYPE]\n    to: ["{name}"]'
        return Imported(
            name, change, consumer.trigger, workflow.id, list(needs_of(consumer, workflow)), route
        )


def _facts_of(workflow: Workflow, consumer: N8nConsumer | None) -> Mapping[str, Any]:
    """Someone who has chosen to only watch a workflow, or to distrust its answer, is not overruled."""
    facts: dict[str, Any] = {"workflow_id": workflow.id}
    if consumer and not consumer.takes_deliveries and workflow.webhooks:
        return facts
    facts["trigger"] = workflow.trigger
    if workflow.webhooks:
        called = workflow.webhook_at(consumer.webhook_path) if consumer else None
        webhook = called or workflow.webhooks[0]
        facts |= {} if called else {"path": webhook.path}
        facts |= {"responds_early": True} if webhook.responds_early and not webhook.names_execution else {}
    return facts


def _free_name(workflow: Workflow, taken: Container[str]) -> str:
    plain = unicodedata.normalize("NFKD", workflow.name).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", plain))[:_NAME_LENGTH].rstrip("-") or "workflow"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)
