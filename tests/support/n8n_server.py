"""A real n8n on loopback, from the folder that FACTBUS_TEST_N8N names."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from signal import SIGKILL

import urllib3

from tests.support.programs import lacking
from tests.support.waiting import wait_until

_OFF = (
    "DIAGNOSTICS VERSION_NOTIFICATIONS VERSION_NOTIFICATIONS_WHATS_NEW TEMPLATES DYNAMIC_BANNERS "
    "COMMUNITY_PACKAGES VERIFIED_PACKAGES UNVERIFIED_PACKAGES MCP_COMMUNITY_NODE_DISCOVERY "
    "LICENSE_AUTO_RENEW AI_GATEWAY PYTHON"
)
_MODULES = "mcp-registry,community-packages,instance-ai,agents,chat-hub,workflow-builder,quick-connect"
_OWNER = {
    "email": "owner@example.com",
    "firstName": "Test",
    "lastName": "Owner",
    "password": "Loopback-only-1",
}


class N8nServer:
    def __init__(self, tools, home):
        self._tools, self._home, self._process = tools, home, None
        self._port, self._broker_port = _free_ports(2)
        self.url = f"http://127.0.0.1:{self._port}"
        self.api_key = None

    def start(self, *, wait=True, **settings):
        node = self._tools / "node24" / "bin"
        env = {
            "PATH": f"{node}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self._home),
            "N8N_USER_FOLDER": str(self._home),
            "N8N_LISTEN_ADDRESS": "127.0.0.1",
            "N8N_PORT": str(self._port),
            "N8N_RUNNERS_BROKER_PORT": str(self._broker_port),
            "N8N_DISABLED_MODULES": _MODULES,
            "N8N_SECURE_COOKIE": "false",
            **{f"N8N_{feature}_ENABLED": "false" for feature in _OFF.split()},
            **settings,
        }
        with (self._home / "n8n.log").open("a") as log:
            self._process = subprocess.Popen(
                [node / "node", self._tools / "n8n/node_modules/n8n/bin/n8n", "start"],
                env=env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        wait_until(self._ready, "n8n to be ready", timeout=240)

    def stop(self, signal):
        """Signals its task runner too, as stopping a container does."""
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal)
        self._process.wait(90)

    def api(self, method, path, body=None, **query):
        headers = {"X-N8N-API-KEY": self.api_key}
        fields = {"fields": query} if query else {"json": body}
        reply = urllib3.request(method, f"{self.url}/api/v1/{path}", headers=headers, timeout=60, **fields)
        assert reply.status == 200, reply.data
        return reply.json()

    def add(self, workflow, *, publish=True):
        """Returns its id."""
        made = self.api("POST", "workflows", self.writable(workflow))["id"]
        if publish:
            self.api("POST", f"workflows/{made}/activate", {})
        return made

    @staticmethod
    def writable(workflow):
        return {key: workflow[key] for key in ("name", "nodes", "connections", "settings")}

    def add_credential(self, kind, name, /, **data):
        """Returns what a node's `credentials` takes."""
        made = self.api("POST", "credentials", {"name": name, "type": kind, "data": data})
        return {kind: {"id": made["id"], "name": name}}

    def executions(self, workflow_id, **query):
        query |= {"workflowId": workflow_id, "limit": 250}
        page = self.api("GET", "executions", **query)
        found = page["data"]
        while page["nextCursor"]:
            page = self.api("GET", "executions", **query, cursor=page["nextCursor"])
            found += page["data"]
        return found

    def workflow_ids(self):
        return {each["id"] for each in self.api("GET", "workflows", limit=250)["data"]}

    def run_factbus(self, *arguments):
        """With no stack, and this n8n's key in the environment. Returns what it printed."""
        command = [sys.executable, "-m", "factbus", *map(str, arguments)]
        env = os.environ | {"N8N_API_KEY": self.api_key}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def make_api_key(self):
        def rest(method, path, **options):
            reply = urllib3.request(method, f"{self.url}/rest/{path}", timeout=60, **options)
            assert reply.status == 200, reply.data
            return reply

        cookie = {"Cookie": rest("POST", "owner/setup", json=_OWNER).headers["Set-Cookie"].split(";")[0]}
        scopes = rest("GET", "api-keys/scopes", headers=cookie).json()["data"]
        wanted = {"label": "tests", "expiresAt": None, "scopes": scopes}
        self.api_key = rest("POST", "api-keys", headers=cookie, json=wanted).json()["data"]["rawApiKey"]

    def _ready(self):
        assert self._process.poll() is None, (self._home / "n8n.log").read_text()[-3000:]
        try:
            reply = urllib3.request("GET", f"{self.url}/healthz/readiness", retries=False, timeout=5)
        except urllib3.exceptions.HTTPError:
            return False
        return reply.status == 200 and b'"ok"' in reply.data


@contextmanager
def n8n_server(home):
    tools = os.environ.get("FACTBUS_TEST_N8N")
    if not tools:
        lacking("needs a real n8n: set FACTBUS_TEST_N8N to the folder that .ci/run installs it in")
    server = N8nServer(Path(tools).expanduser(), home)
    server.start(wait=False)
    try:
        server.wait_until_ready()
        server.make_api_key()
        yield server
    finally:
        server.stop(SIGKILL)


def _free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports
