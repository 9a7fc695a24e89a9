"""MiniStack on loopback, with IAM enforced and its state kept in a folder."""

import os
import re
import shutil
import socket
import sys
import time
from pathlib import Path

import urllib3

from factbus.errors import FactbusError
from factbus.local.leash import Leashed
from factbus.shipped import shipped
from factbus.toolchain import cached, uv

HOST = "127.0.0.1"
_START_SECONDS = 120
_LAUNCHER = Path(__file__).with_name("ministack_launcher.py")
# A URL that ends a saved key or value. Inside a message's JSON body, the closing quote would be escaped.
_QUEUE_HOST = re.compile(rb'http://127\.0\.0\.1:\d+(?=/\d{12}/factbus-[\w.-]+\'?")')
# Handlers inherit the emulator's environment, so it gets none of the user's credentials or Python paths.
_INHERITED = ("PATH", "HOME", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR")


class Emulator:
    def __init__(self, state_dir: Path, port: int) -> None:
        self.port = port
        self.endpoint = f"http://{HOST}:{port}"
        self.log = state_dir / "emulator.log"
        self._data = state_dir / "emulator"
        self._scratch = state_dir / "tmp"
        self._process: Leashed | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.running

    def start(self) -> None:
        claim_port(self.port)
        self._scratch.mkdir(exist_ok=True)
        self._readdress_queues()
        command = [str(_python()), "-P", str(_LAUNCHER)]
        self._process = Leashed(command, env=self._environment(), log=self.log)
        deadline = time.monotonic() + _START_SECONDS
        while not self._healthy():
            if not self.running or time.monotonic() > deadline:
                self.stop()
                raise FactbusError(f"the emulator did not start: see {self.log}")
            time.sleep(0.05)

    def stop(self) -> None:
        if self._process is not None:
            self._process.stop()
            self._process = None
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _readdress_queues(self) -> None:
        """Saved queues are keyed by URL, and would never be polled again after a change of port."""
        for saved in (self._data / "services" / name for name in ("sqs.json", "cloudformation.json")):
            if saved.exists():
                draft = self._scratch / saved.name
                draft.write_bytes(_QUEUE_HOST.sub(self.endpoint.encode(), saved.read_bytes()))
                draft.replace(saved)

    def _healthy(self) -> bool:
        try:
            answer = urllib3.request("GET", f"{self.endpoint}/_ministack/health", timeout=2, retries=False)
        except urllib3.exceptions.HTTPError:
            return False
        return answer.status == 200

    def _environment(self) -> dict[str, str]:
        return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "BIND_HOST": HOST,
            "MINISTACK_HOST": HOST,
            "GATEWAY_PORT": str(self.port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "AUTH": "true",
            "PERSIST_STATE": "1",
            "S3_PERSIST": "1",
            "STATE_DIR": str(self._data / "services"),
            "S3_DATA_DIR": str(self._data / "s3"),
            "TMPDIR": str(self._scratch),
            "LOG_LEVEL": "WARNING",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }


def claim_port(port: int) -> int:
    """Checks that the port is free. For 0, chooses one that is."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise FactbusError(
                f"cannot listen on port {port} ({error.strerror}): free it, or choose another with --port"
            ) from None
        return int(probe.getsockname()[1])


def _python() -> Path:
    """MiniStack runs handlers on its own interpreter. A shared one would hide what the bundle lacks."""
    pins = shipped("requirements") / "emulator.txt"
    base = Path(sys.executable).resolve()

    def build(folder: Path) -> None:
        uv("venv", folder / "venv", "--python", base, "--no-project")
        uv("pip", "install", "--python", folder / "venv", "--requirement", pins, "--compile-bytecode")

    return cached("ministack", repr((pins.read_text(), sys.version, base)), build) / "venv/bin/python"
