"""What an n8n workflow's definition says about how it is started and how it answers."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from factbus.domain.config.n8n import N8nConsumer, Trigger
from factbus.domain.event import Event

_WEBHOOK, _RESPOND = "n8n-nodes-base.webhook", "n8n-nodes-base.respondToWebhook"
_CLOCKS = tuple(f"n8n-nodes-base.{name}" for name in ("scheduleTrigger", "cron", "interval"))
_STEP = r"""(?:\??\.|(?:\?\.)?\[["'])"""
_BODY_FIELD = re.compile(rf"""json(?:["']\])?{_STEP}body(?:["']\])?{_STEP}([\w$]+)""")
_EXECUTION_ID = re.compile(r"execution_?[iI]d\b.*\$execution(\.id|Id)\b", re.DOTALL)


class Node(msgspec.Struct, frozen=True, rename="camel"):
    name: str
    type: str
    parameters: dict[str, Any] = {}
    disabled: bool = False
    webhook_id: str = ""


class Version(msgspec.Struct, frozen=True):
    nodes: list[Node] = []
    connections: dict[str, Any] = {}


class Webhook(msgspec.Struct, frozen=True):
    path: str
    methods: tuple[str, ...]
    authentication: str
    responds_early: bool
    names_execution: bool
    """Its answer holds the execution's id."""

    def takes(self, path: str | None) -> bool:
        pattern = "/".join("[^/]+" if each[:1] == ":" else re.escape(each) for each in self.path.split("/"))
        return path is not None and re.fullmatch(pattern, path) is not None


class Workflow(Version, frozen=True, kw_only=True, rename="camel"):
    id: str
    name: str
    description: str | None = None
    active: bool = False
    is_archived: bool = False
    active_version: Version | None = None
    settings: dict[str, Any] | None = None

    @property
    def webhooks(self) -> list[Webhook]:
        """Those that take POST first."""
        found = [self._webhook(node) for node in self._nodes() if node.type == _WEBHOOK]
        return sorted(found, key=lambda webhook: "POST" not in webhook.methods)

    @property
    def trigger(self) -> Trigger:
        if self.webhooks:
            return "event"
        return "schedule" if any(node.type in _CLOCKS for node in self._nodes()) else "manual"

    @property
    def forgets_executions(self) -> bool:
        saves = (f"saveData{ending}Execution" for ending in ("Success", "Error"))
        return any((self.settings or {}).get(each) == "none" for each in saves)

    def webhook_at(self, path: str | None) -> Webhook | None:
        return next((webhook for webhook in self.webhooks if webhook.takes(path)), None)

    def fields_outside_payload(self) -> dict[str, list[str]]:
        """Each `x` that it reads as `body.x`, with the nodes that do so."""
        readers: dict[str, list[str]] = {}
        for node in self._nodes():
            for field in dict.fromkeys(_BODY_FIELD.findall("\n".join(_texts(node.parameters)))):
                readers.setdefault(field, []).append(node.name)
        # In a workflow that knows of the payload, `body.source` means the envelope's.
        known = Event.model_fields if readers.keys() & {"payload", "correlation_id"} else ()
        return {field: nodes for field, nodes in readers.items() if field not in known}

    def _version(self) -> Version:
        """The published one is what runs, whatever the editor shows."""
        return self.active_version or self

    def _nodes(self) -> list[Node]:
        idle = "n8n-nodes-base.stickyNote"
        return [node for node in self._version().nodes if not node.disabled and node.type != idle]

    def _webhook(self, node: Node) -> Webhook:
        given = node.parameters
        path = str(given.get("path") or node.webhook_id).strip("/")
        methods = given.get("httpMethod", ["GET", "POST"] if given.get("multipleMethods") else "GET")
        mode = given.get("responseMode", "onReceived")
        responders = [each for each in self._nodes() if each.type == _RESPOND and mode == "responseNode"]
        answers = [given.get("options"), *(each.parameters for each in responders)]
        # With two branches, the other may run after the Respond node even though nothing follows it.
        early = (bool(responders) and self._forks()) or any(self._next(each.name) for each in responders)
        return Webhook(
            path=f"{node.webhook_id}/{path}" if "/:" in f"/{path}" else path,
            methods=tuple(methods) if isinstance(methods, list) else (methods,),
            authentication=given.get("authentication", "none"),
            responds_early=early or mode in ("onReceived", "streaming"),
            names_execution=any(map(_EXECUTION_ID.search, _texts(answers))),
        )

    def _next(self, name: str) -> list[list[Any]]:
        """The links of each of a node's outputs that has any."""
        return [links for links in self._version().connections.get(name, {}).get("main") or () if links]

    def _forks(self) -> bool:
        return any(len(links) > 1 for node in self._nodes() for links in self._next(node.name))


def workflow_of(consumer: N8nConsumer, workflows: Iterable[Workflow]) -> Workflow | None:
    """By its id, or else by its webhook's path, of which only one can be published."""
    kept = [each for each in workflows if not each.is_archived]
    by_id = [each for each in kept if each.id == consumer.workflow_id]
    by_path = [each for each in kept if each.webhook_at(consumer.webhook_path)]
    return next(iter(by_id or sorted(by_path, key=lambda each: not each.active)), None)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
