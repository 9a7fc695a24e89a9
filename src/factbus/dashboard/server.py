"""Serves the dashboard on loopback, from a thread."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import uvicorn

from factbus.api.app import create_api
from factbus.aws.stack import Stack
from factbus.dashboard.guard import RESPONSE_HEADERS
from factbus.dashboard.site import Site
from factbus.errors import FactbusError

USUAL_PORT = 4570
_HOST = "127.0.0.1"
_REQUESTS_AT_ONCE = 32


@contextmanager
def serving(stack: Stack, port: int | None = None) -> Iterator[str]:
    """Yields the URL. Without `port`, takes the usual one or, if that is in use, any."""
    config = uvicorn.Config(
        Site(create_api(stack)),
        headers=RESPONSE_HEADERS,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)

    async def serve(listener: socket.socket) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_REQUESTS_AT_ONCE))
        await server.serve([listener])

    with _listen(port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
        thread = threading.Thread(target=asyncio.run, args=[serve(listener)], daemon=True)
        thread.start()
        try:
            yield f"http://{_HOST}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(5)


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_HOST, USUAL_PORT))
    try:
        return socket.create_server((_HOST, port or 0))
    except OSError:
        raise FactbusError(f"cannot listen on port {port}: free it, or choose another with --port") from None
