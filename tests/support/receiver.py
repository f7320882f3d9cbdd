"""An HTTP server that records webhooks."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass

from tests.support.wire import PATIENCE


@dataclass
class Posted:
    """One request that the receiver got."""

    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """Takes webhooks on loopback. `status` is its answer, and None means that it gives none."""

    def __init__(self, tls=None):
        self.status = 200
        self.headers = {"location": "/moved"}
        self.posts = []
        self._tls = tls
        self._arrivals = asyncio.Queue()

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._take, "127.0.0.1", 0, ssl=self._tls)
        self.port = self._listener.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/hook"
        return self

    async def __aexit__(self, *_):
        self._listener.close()

    async def next(self):
        return await asyncio.wait_for(self._arrivals.get(), PATIENCE)

    def answer_to(self, posted):
        """A status, and a body."""
        return self.status, b""

    async def _take(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            request, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().splitlines()
            headers = {
                name.lower(): value for name, _, value in (each.partition(": ") for each in lines)
            }
            body = await reader.readexactly(int(headers.get("content-length", 0)))
            self.posts.append(posted := Posted(request.split()[1], headers, body))
            status, reply = self.answer_to(posted)
            self._arrivals.put_nowait(posted)
            if status is None:
                await reader.read()
            else:
                sent = self.headers | {"content-length": len(reply)}
                fields = "".join(f"{name}: {value}\r\n" for name, value in sent.items())
                writer.write(f"HTTP/1.1 {status} X\r\n{fields}\r\n".encode() + reply)
        writer.close()
