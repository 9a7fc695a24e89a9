"""Stands in for n8n's API in the fast tests. Its webhooks answer as a `Receiver` is told to."""

import time
from urllib.parse import parse_qsl, urlsplit

from factbus.domain.event import timestamp_of
from tests.support.receiver import Answer, Receiver

API_KEY = "the-api-key"
STARTING_PAGE = Answer(200, "n8n is starting up. Please wait")
NOT_REGISTERED = Answer(404, {"code": 404, "message": 'The requested webhook "POST flow" is not registered.'})


def from_workflow(body=b"", status=200):
    return Answer(status, body, {"Content-Security-Policy": "sandbox allow-forms"})


def _is_listed(execution, query):
    status, started = execution["status"], execution["startedAt"]
    if status != query.get("status", None if status == "running" else status):
        return False
    if not query.keys() & {"startedAfter", "startedBefore"}:
        return True
    return bool(started) and query.get("startedAfter", "") <= started <= query.get("startedBefore", "9")


class FakeN8n(Receiver):
    def __init__(self):
        super().__init__()
        self.workflows, self.executions, self.asked = [], {}, []
        self.api_answer = None
        """Replaces every answer of the API."""
        self.clock = time.time

    def run(self, status, call=None, *, output=None, seconds=0.25, ago=0, **fields):
        """Records an execution, and returns it to be changed."""
        started = self.clock() - ago
        got = {"headers": call.headers, "body": call.json} if call else {}
        nodes = {
            "Webhook": [{"source": [], "data": {"main": [[{"json": got}]]}}],
            "Last": [
                {"source": [{"previousNode": "Webhook"}], "data": {"main": [[{"json": output or got}]]}}
            ],
        }
        execution = {
            "id": str(len(self.executions) + 1),
            "status": status,
            "mode": "webhook",
            "workflowId": "w1",
            "startedAt": timestamp_of(started - seconds),
            "stoppedAt": timestamp_of(started),
            "data": {
                "resultData": {"runData": nodes, "lastNodeExecuted": "Last", "error": {"message": "boom"}}
            },
            **fields,
        }
        self.executions[execution["id"]] = execution
        return execution

    def acknowledging(self, status, **fields):
        return lambda call: from_workflow({"executionId": self.run(status, call, **fields)["id"]})

    def take(self, call):
        url = urlsplit(call.path)
        if not url.path.startswith("/api/v1/"):
            return super().take(call)
        self.asked.append(call.path)
        if self.api_answer or call.headers.get("x-n8n-api-key") != API_KEY:
            return self.api_answer or Answer(401, {"message": "unauthorized"})
        kind, _, wanted = url.path.removeprefix("/api/v1/").partition("/")
        query = dict(parse_qsl(url.query))
        rows = self.workflows if kind == "workflows" else self._executions(query, listing=not wanted)
        if wanted:
            found = next((each for each in rows if each["id"] == wanted), None)
            return Answer(200, found) if found else Answer(404, {"message": "Not Found"})
        start = int(query.get("cursor", 0))
        end = start + int(query["limit"])
        return Answer(200, {"data": rows[start:end], "nextCursor": str(end) if rows[end:] else None})

    def _executions(self, query, listing):
        return [
            each if "includeData" in query else each | {"data": None}
            for each in reversed(self.executions.values())
            if not listing or _is_listed(each, query)
            if query.get("workflowId") in (None, each["workflowId"])
        ]
