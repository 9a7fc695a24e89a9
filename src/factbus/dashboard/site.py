"""The ASGI application: the guard, then the API or a static file."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from factbus.api.replies import Api
from factbus.dashboard.guard import objection
from factbus.domain import jsontext

Channel = Callable[..., Coroutine[Any, Any, Any]]
_STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class Site:
    def __init__(self, api: Api) -> None:
        self._api = api
        # A request's path is only ever a key here, never a path on disk.
        found = (file for file in _STATIC.rglob("*") if file.suffix in _TYPES)
        self._files = {f"/static/{file.relative_to(_STATIC).as_posix()}": file for file in found}

    async def __call__(self, scope: dict[str, Any], receive: Channel, send: Channel) -> None:
        path = scope["path"]
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        to_api = path.startswith("/api/")
        if why := objection(scope["method"], headers, to_api=to_api):
            await _answer(send, 403, "application/json", jsontext.dumps({"error": why}))
        elif to_api:
            await self._call_api(scope, receive, send)
        elif file := self._files.get(path if path.startswith("/static/") else "/static/index.html"):
            await _answer(send, 200, _TYPES[file.suffix], file.read_bytes())
        else:
            await _answer(send, 404, "application/json", jsontext.dumps({"error": "no such file"}))

    async def _call_api(self, scope: dict[str, Any], receive: Channel, send: Channel) -> None:
        """Powertools runs a route on the event loop, so each request gets a thread and a loop of its own."""
        loop = asyncio.get_running_loop()

        def on_server_loop(channel: Channel) -> Channel:
            async def call(*arguments: object) -> Any:
                return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(channel(*arguments), loop))

            return call

        handling = self._api.asgi_handler(scope, on_server_loop(receive), on_server_loop(send))
        await asyncio.to_thread(asyncio.run, handling)


async def _answer(send: Channel, status: int, content_type: str, body: bytes) -> None:
    headers = {"content-type": f"{content_type}; charset=utf-8", "cache-control": "no-cache"}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})
