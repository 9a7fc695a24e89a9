"""The ASGI application: the guard, then the API or a static file."""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from factbus.api.replies import Api
from factbus.dashboard.guard import objection
from factbus.domain import jsontext

Channel = Callable[..., Coroutine[Any, Any, Any]]
_STATIC = Path(__file__).parent / "static"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FOR_GOOD = "max-age=31536000, immutable"


class Site:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._page, self._files = _static_files()  # a request's path is only ever a key here, never on disk

    async def __call__(self, scope: dict[str, Any], receive: Channel, send: Channel) -> None:
        path = scope["path"]
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        to_api = path.startswith("/api/")
        if why := objection(scope["method"], headers, to_api=to_api):
            await _answer(send, 403, "application/json", jsontext.dumps({"error": why}))
        elif to_api:
            await self._call_api(scope, receive, send)
        elif not path.startswith("/static/"):
            await _answer(send, 200, "text/html", self._page)
        elif path in self._files:
            await _answer(send, 200, _TYPES[Path(path).suffix], self._files[path], _FOR_GOOD)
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


def _static_files() -> tuple[bytes, dict[str, bytes]]:
    """The page, and its files by path. The path holds a hash of them all, so a browser can keep them."""
    found = sorted(file for file in _STATIC.rglob("*") if file.suffix in _TYPES)
    contents = {file.relative_to(_STATIC).as_posix(): file.read_bytes() for file in found}
    prefix = f"/static/{hashlib.sha256(b''.join(contents.values())).hexdigest()[:12]}/"
    page = (_STATIC / "index.html").read_bytes().replace(b"/static/", prefix.encode())
    return page, {prefix + name: content for name, content in contents.items()}


async def _answer(
    send: Channel, status: int, content_type: str, body: bytes, cache: str = "no-cache"
) -> None:
    headers = {"content-type": f"{content_type}; charset=utf-8", "cache-control": cache}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})
