"""Takes the webhooks and notifications that the server posts."""

import asyncio
import hmac
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesHeaderParser


@dataclass(frozen=True)
class Post:
    """One request, which stays unanswered until a step says how to answer it."""

    headers: Message
    body: bytes
    writer: asyncio.StreamWriter

    def answer(self, status: int) -> None:
        head = f"HTTP/1.1 {status} Answered\r\nContent-Length: 2\r\nConnection: close\r\n\r\n"
        self.writer.write(f"{head}{{}}".encode())
        self.writer.close()

    def is_signed_with(self, secret: str) -> bool:
        """As Standard Webhooks says."""
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode()
        digest = hmac.digest(b64decode(secret.removeprefix("whsec_")), signed + self.body, "sha256")
        signatures = self.headers.get("webhook-signature", "").split()
        return f"v1,{b64encode(digest).decode()}" in signatures


class Receiver:
    """Queues each request under the first part of its path, which is a case's task key."""

    def __init__(self) -> None:
        self.host, self.port = "", 0
        self.posts: defaultdict[str, asyncio.Queue[Post]] = defaultdict(asyncio.Queue)

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._take, host, port)
        self.host, self.port = host, server.sockets[0].getsockname()[1]
        try:
            yield
        finally:
            server.close()

    async def _take(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(EOFError, OSError, ValueError, asyncio.LimitOverrunError):
            _, path, _ = (await reader.readline()).decode().split()
            headers = BytesHeaderParser().parsebytes(await reader.readuntil(b"\r\n\r\n"))
            body = await reader.readexactly(int(headers.get("content-length", 0)))
            self.posts[path.split("/")[1]].put_nowait(Post(headers, body, writer))
            return
        writer.close()

    def dismiss(self, key: str) -> None:
        """Answer what a case has left, so that the server doesn't go on trying."""
        while not self.posts[key].empty():
            self.posts[key].get_nowait().answer(200)
