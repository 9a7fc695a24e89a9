"""One run of an n8n workflow, as n8n's executions API describes it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec


class Execution(msgspec.Struct, frozen=True, rename="camel"):
    id: str | int
    status: str
    mode: str = ""
    workflow_id: str | int = ""
    started_at: datetime | None = None
    stopped_at: datetime | None = None
    retry_success_id: str | int | None = None
    data: dict[str, Any] | None = None

    @property
    def succeeded(self) -> bool:
        return self.status == "success"

    @property
    def failed(self) -> bool:
        return self.status in ("error", "crashed", "canceled")

    @property
    def ended(self) -> bool:
        return self.succeeded or self.failed

    @property
    def seconds(self) -> float | None:
        if not (self.started_at and self.stopped_at):
            return None
        return max(0, (self.stopped_at - self.started_at).total_seconds())

    @property
    def last_node(self) -> str | None:
        name = _at(self.data, "resultData", "lastNodeExecuted")
        return name if isinstance(name, str) else None

    @property
    def output(self) -> Any:
        """The first item of its last node, which is what a workflow that answers at its end would send."""
        return next(_items(_at(self.data, "resultData", "runData", self.last_node or "", -1)), None)

    @property
    def inputs(self) -> list[Any]:
        """What its trigger put out. Until n8n first saves its progress, that is still on its stack."""
        nodes = _at(self.data, "resultData", "runData") or {}
        triggers = (runs[0] for runs in nodes.values() if runs and not any(_at(runs[0], "source") or ()))
        return list(_items(next(triggers, _at(self.data, "executionData", "nodeExecutionStack", 0))))

    def header(self, name: str) -> str | None:
        """Of the call that started it."""
        value = _at(self.inputs, 0, "headers", name)
        return value if isinstance(value, str) else None


def _items(run: Any) -> Iterator[Any]:
    return (_at(item, "json") for branch in _at(run, "data", "main") or () for item in branch or ())


def _at(value: Any, *steps: str | int) -> Any:
    try:
        for step in steps:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
