"""A bus over real HTTP that other processes can reach, and that fails on request as AWS does."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MANIFEST = {"stage": "dev", "account": "1", "facts_table": "f", "state_table": "s", "bucket": "b"}


class FakeBus:
    def __init__(self):
        self.exists = True
        self.deployed = True
        self.failing = {}  # operation -> error code
        self.entry_errors = {}  # event id -> the codes of its next attempts
        self.denied_sources = set()
        self.requests = []
        self.events = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.bus = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def ids(self):
        return [event["id"] for event in self.events]

    def answer(self, operation, request):
        if operation in self.failing:
            return self.failing[operation]
        if operation == "DescribeEventBus":
            return {} if self.exists else "ResourceNotFoundException"
        if operation == "GetParameter":
            return {"Parameter": {"Value": json.dumps(MANIFEST)}} if self.deployed else "ParameterNotFound"
        if any(entry["Source"] in self.denied_sources for entry in request["Entries"]):
            return "AccessDeniedException"
        self.requests.append(request["Entries"])
        return {"Entries": [self._put(json.loads(entry["Detail"])) for entry in request["Entries"]]}

    def _put(self, event):
        if codes := self.entry_errors.get(event["id"]):
            return {"ErrorCode": codes.pop(0)}
        if self.exists and self.deployed:
            self.events.append(event)
        return {"EventId": str(uuid.uuid4())}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.bus.answer(self.headers["X-Amz-Target"].partition(".")[2], request)
        failed = isinstance(answer, str)
        body = json.dumps({"__type": answer} if failed else answer).encode()
        self.send_response(400 if failed else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
