"""Consumers that cost next to nothing, in a process of their own. They note when each event came."""

import asyncio
import json
import multiprocessing
import re
import socket
import time

import urllib3

_ID = re.compile(rb'"id": ?"([^"]+)"')
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Sink:
    """A path that starts with /fail answers 500."""

    def __enter__(self) -> "Sink":
        with socket.create_server(("127.0.0.1", 0), backlog=512) as listening:
            self.url = f"http://127.0.0.1:{listening.getsockname()[1]}"
            self._process = multiprocessing.get_context("spawn").Process(
                target=_serve, args=(listening,), daemon=True
            )
            self._process.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.join()

    def count(self) -> int:
        return int(urllib3.request("GET", f"{self.url}/count").data)

    def take(self) -> list[tuple[str, str, float]]:
        """Each call since the last take: its path, its event's id and its time."""
        return [tuple(call) for call in urllib3.request("GET", f"{self.url}/take").json()]


def _serve(listening: socket.socket) -> None:
    calls: list[tuple[str, str, float]] = []

    def answer(path: str, body: bytes) -> bytes:
        if path == "/count":
            return str(len(calls)).encode()
        if path == "/take":
            taken, calls[:] = json.dumps(calls), []
            return taken.encode()
        calls.append((path, _ID.search(body)[1].decode(), time.time()))
        return b""

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                length, path = _LENGTH.search(head), head.split()[1].decode()
                body = answer(path, await reader.readexactly(int(length[1]) if length else 0))
                status = 500 if path.startswith("/fail") else 200
                writer.write(b"HTTP/1.1 %d \r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(converse, sock=listening)).serve_forever()

    asyncio.run(serve())
