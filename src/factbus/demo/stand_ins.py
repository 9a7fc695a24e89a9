"""A loopback server that answers in place of the demo's n8n workflows."""

import json
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIns(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Workflow)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.path_prefix = ""
        self._runs: Counter[tuple[str, str]] = Counter()
        self._broken: set[str] = set()

    def runs(self, workflow: str, event_id: str) -> int:
        return self._runs[workflow, event_id]

    def set_broken(self, workflow: str, broken: bool) -> None:
        (self._broken.add if broken else self._broken.discard)(workflow)

    def run(self, workflow: str, event_id: str) -> tuple[int, dict[str, object]]:
        self._runs[workflow, event_id] += 1
        return (500, {"message": "Error in workflow"}) if workflow in self._broken else (200, {"done": True})


class _Workflow(BaseHTTPRequestHandler):
    server: StandIns

    def do_POST(self) -> None:
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.run(self.path.rpartition("/")[2], event["id"])
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def stand_ins() -> Iterator[StandIns]:
    with StandIns() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
