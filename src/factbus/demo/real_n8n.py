"""The demo's workflows in a real n8n: made for one run, at paths of their own, and then removed."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from factbus.delivery.http import Http, NoReplyError
from factbus.domain import jsontext
from factbus.domain.n8n_needs import EXECUTION_ID_RESPONSE
from factbus.n8n.access import operator_api
from factbus.n8n.api import N8nError

_NAMES = ("self-healing", "notification", "session-metrics")
_SECONDS = 60


class RealN8n:
    def __init__(self, url: str, api_key: str) -> None:
        self.url = url.rstrip("/")
        self.path_prefix = f"factbus-demo-{secrets.token_hex(4)}-"
        self._api_key = api_key
        self._api = operator_api(url, api_key)
        self._http = Http()
        self._ids: dict[str, str] = {}

    def create(self) -> None:
        next(self._api.executions(None), None)  # says plainly what is wrong with the address or the key
        for name in _NAMES:
            self._ids[name] = self._write("POST", "", self._workflow(name, broken=False))["id"]
            self._write("POST", f"/{self._ids[name]}/activate", {})

    def remove(self) -> None:
        for workflow_id in self._ids.values():
            self._write("DELETE", f"/{workflow_id}")

    def runs(self, workflow: str, event_id: str) -> int:
        executions = self._api.executions(self._ids[workflow], data=True)
        return sum(call["body"]["id"] == event_id for each in executions for call in each.inputs)

    def set_broken(self, workflow: str, broken: bool) -> None:
        self._write("PUT", f"/{self._ids[workflow]}", self._workflow(workflow, broken=broken))
        self._write("POST", f"/{self._ids[workflow]}/activate", {})

    def _workflow(self, name: str, *, broken: bool) -> dict[str, Any]:
        """It acknowledges at once, so that only its execution tells how it ended."""
        options = {"responseData": f"={EXECUTION_ID_RESPONSE}"}
        webhook = _node(
            "Webhook", "webhook", 2, 0, httpMethod="POST", path=self.path_prefix + name, options=options
        )
        work = (
            _node("Work", "stopAndError", 1, 220, errorMessage="Broken by the demo")
            if broken
            else _node("Work", "noOp", 1, 220)
        )
        return {
            "name": self.path_prefix + name,
            "nodes": [webhook | {"webhookId": str(uuid4())}, work],
            "connections": {"Webhook": {"main": [[{"node": "Work", "type": "main", "index": 0}]]}},
            "settings": {"saveDataSuccessExecution": "all", "saveDataErrorExecution": "all"},
        }

    def _write(self, method: str, path: str, document: object = None) -> Any:
        headers = {"X-N8N-API-KEY": self._api_key, "Content-Type": "application/json"}
        body = None if document is None else jsontext.dumps(document)
        what = f"{method} of a workflow named {self.path_prefix}*"
        try:
            reply = self._http.request(
                method, f"{self.url}/api/v1/workflows{path}", timeout=_SECONDS, headers=headers, body=body
            )
        except NoReplyError as failure:
            raise N8nError(f"n8n did not answer a {what}: {failure}") from None
        if reply.status != 200:
            raise N8nError(
                f"n8n answered {reply.status} to a {what}: the API key must have the workflow scopes"
            )
        return jsontext.loads(reply.body)


@contextmanager
def real_n8n(url: str, api_key: str) -> Iterator[RealN8n]:
    workflows = RealN8n(url, api_key)
    try:
        workflows.create()
        yield workflows
    finally:
        workflows.remove()


def _node(name: str, kind: str, version: int, x: int, **parameters: object) -> dict[str, Any]:
    return {
        "name": name,
        "type": f"n8n-nodes-base.{kind}",
        "typeVersion": version,
        "position": [x, 0],
        "parameters": parameters,
    }
