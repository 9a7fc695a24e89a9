"""AWS clients with explicit timeouts and retries, from the standard AWS environment."""

import threading
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import ClientError

_CONFIG = Config(
    connect_timeout=3,
    read_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=32,
    parameter_validation=False,  # a fifth of a call's CPU time, and AWS validates again
    tcp_keepalive=True,
    user_agent="factbus",  # the default is put together anew for each call
)
_READ_SECONDS = {"sqs": 25, "s3": 20}  # a long poll takes 20 s, and an object can be 16 MiB


class Clients:
    """Makes each client once, on first use. Safe to share between threads."""

    def __init__(self, session: botocore.session.Session | None = None) -> None:
        self._session = session or botocore.session.get_session()
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    def __getitem__(self, service: str) -> Any:
        with self._lock:
            if service not in self._clients:
                config = _CONFIG.merge(Config(read_timeout=_READ_SECONDS.get(service, 5)))
                self._clients[service] = self._session.create_client(service, config=config)
            return self._clients[service]


def error_code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")
