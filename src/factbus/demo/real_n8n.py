"""The demo's workflows in a real n8n: made for one run, at paths of their own, and then removed."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from factbus.delivery.http import Http, NoReplyError, Reply
from factbus.domain import jsontext
from factbus.domain.config.n8n import webhook_url
from factbus.domain.n8n_needs import EXECUTION_ID_RESPONSE
from factbus.n8n.access import operator_api
from factbus.n8n.api import N8nError, message_in

_NAMES = ("self-healing", "notification", "session-metrics")
_SECONDS = 60
_SCOPES = "the API key must be able to create, update, activate, deactivate and delete workflows"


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
            made = self._write("POST", "", self._workflow(name, broken=False))
            self._ids[name] = jsontext.loads(made.body)["id"]
            self._write("POST", f"/{self._ids[name]}/activate", {})

    def remove(self) -> None:
        """One that cannot be removed does not keep the others there."""
        failure = None
        for workflow_id in self._ids.values():
            try:
                self._delete(workflow_id)
            except N8nError as error:
                failure = error
        if failure:
            raise N8nError(f"{failure}; delete the workflows named {self.path_prefix}* in n8n")

    def runs(self, workflow: str, event_id: str) -> int:
        executions = self._api.executions(self._ids[workflow], data=True)
        return sum(call["body"]["id"] == event_id for each in executions for call in each.inputs)

    def set_broken(self, workflow: str, broken: bool) -> None:
        path, url = f"/{self._ids[workflow]}", webhook_url(self.url, self.path_prefix + workflow)
        # n8n publishes in the background. Only once the webhook is gone can no call reach the old version.
        self._write("POST", f"{path}/deactivate", {})
        _wait_until(lambda: not self._api.webhook_methods(url))
        self._write("PUT", path, self._workflow(workflow, broken=broken))
        self._write("POST", f"{path}/activate", {})

    def _delete(self, workflow_id: str) -> None:
        def gone() -> bool:
            # n8n answers 409 until it has finished unpublishing.
            return self._write("DELETE", f"/{workflow_id}", also=(404, 409)).status != 409

        self._write("POST", f"/{workflow_id}/deactivate", {}, also=(404,))
        _wait_until(gone)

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

    def _write(self, method: str, path: str, document: object = None, also: tuple[int, ...] = ()) -> Reply:
        """`also` has the statuses that will do besides 200."""
        headers = {"X-N8N-API-KEY": self._api_key, "Content-Type": "application/json"}
        body = None if document is None else jsontext.dumps(document)
        path = f"/api/v1/workflows{path}"
        try:
            reply = self._http.request(method, self.url + path, timeout=_SECONDS, headers=headers, body=body)
        except NoReplyError as failure:
            raise N8nError(f"n8n did not answer {method} {path}: {failure}") from None
        if reply.status not in (200, *also):
            why = _SCOPES if reply.status in (401, 403) else message_in(reply)[:200] or "it gave no reason"
            raise N8nError(f"n8n answered {reply.status} to {method} {path}: {why}")
        return reply


@contextmanager
def real_n8n(url: str, api_key: str) -> Iterator[RealN8n]:
    workflows = RealN8n(url, api_key)
    try:
        workflows.create()
        yield workflows
    finally:
        workflows.remove()


def _wait_until(unpublished: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _SECONDS
    while not unpublished():
        if time.monotonic() > deadline:
            raise N8nError(f"n8n did not unpublish a workflow within {_SECONDS} s")
        time.sleep(0.1)


def _node(name: str, kind: str, version: int, x: int, **parameters: object) -> dict[str, Any]:
    return {
        "name": name,
        "type": f"n8n-nodes-base.{kind}",
        "typeVersion": version,
        "position": [x, 0],
        "parameters": parameters,
    }
