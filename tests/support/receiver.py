"""An HTTP server that stands in for consumers: it records every call, and answers as it is told."""

import json
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import wait_until


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: bytes | str | dict | list = b""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    gate: threading.Event | None = None
    """The answer waits until this is set."""
    hang_up: bool = False


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    headers: dict
    """With lower-case names."""
    body: bytes
    at: float
    connection: int
    """The caller's port: calls that share it came over one kept-alive connection."""

    @cached_property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """A path with no answers set gets 200."""

    def __init__(self, host="127.0.0.1", port=0, public_url=None):
        self._server = _Server((host, port), _Handler)
        self._server.receiver = self
        self.url = public_url or f"http://{host}:{self._server.server_port}"
        self.most_at_once = Counter()
        """By path."""
        self._open = Counter()
        self._calls = defaultdict(list)
        self._answers = {}
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, *answers):
        """Each is a status, an `Answer`, or a function of the `Call` that gives one. The last repeats."""
        with self._lock:
            self._answers[path] = list(answers)

    def reset_answers(self):
        with self._lock:
            self._answers.clear()
            self.most_at_once.clear()

    def calls(self, path, **fields):
        """Those whose body has these top-level fields, as in `calls("/alpha", id=event["id"])`."""
        with self._lock:
            calls = list(self._calls[path])
        return [call for call in calls if all(call.json.get(name) == fields[name] for name in fields)]

    def wait_for(self, path, count=1, timeout=60, **fields):
        wait_until(lambda: len(self.calls(path, **fields)) >= count, f"{count} call(s) to {path}", timeout)
        return self.calls(path, **fields)

    def take(self, call):
        with self._lock:
            self._calls[call.path].append(call)
            self._open[call.path] += 1
            self.most_at_once[call.path] = max(self.most_at_once[call.path], self._open[call.path])
            waiting = self._answers.get(call.path) or [200]
            answer = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        try:
            answer = answer(call) if callable(answer) else answer
            answer = Answer(answer) if isinstance(answer, int) else answer
            if answer.gate:
                answer.gate.wait(120)
            time.sleep(answer.delay)
            return answer
        finally:
            with self._lock:
                self._open[call.path] -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:  # its sender was killed
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, self.path, headers, body, time.time(), self.client_address[1])
        answer = self.server.receiver.take(call)
        if answer.hang_up:
            self.close_connection = True
            return
        content, own_headers = answer.body, {}
        if isinstance(content, dict | list):
            content, own_headers = json.dumps(content), {"Content-Type": "application/json"}
        content = content.encode() if isinstance(content, str) else content
        self.send_response(answer.status)
        for name, value in {**own_headers, "Content-Length": len(content), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST  # noqa: N815 - http.server's names

    def handle(self):
        with suppress(ConnectionError):  # a caller that timed out has gone
            super().handle()

    def log_message(self, *_):
        pass
