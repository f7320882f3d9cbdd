"""One connection to the server under test, on the bare wire."""

import json
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import count
from typing import Literal, Self
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect

from turnkeeper_conformance.case import Json
from turnkeeper_conformance.patterns import Mismatch
from turnkeeper_conformance.validation import validate

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Player:
    """One of a case's named connections, such as `owner` or `harness`.

    Frames are read only while a step waits, and are queued by kind until a step wants them.
    """

    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.messages: defaultdict[str, deque[Json]] = defaultdict(deque)
        self.log: deque[Json] = deque()
        self.unmatched: deque[Json] = deque()
        self._asked: dict[str | int, str] = {}
        self._replies: dict[str | int, Json] = {}
        self._numbers = count(1000)

    @classmethod
    async def open(cls, url: str, headers: dict[str, str]) -> Self:
        proxy: Literal[True] | None = None if urlsplit(url).hostname in _LOOPBACK else True
        opening = connect(
            url, additional_headers=headers, max_size=None, proxy=proxy, ping_interval=None
        )
        return cls(await opening)

    async def send(self, **message: Json) -> None:
        await self.socket.send(json.dumps({"jsonrpc": "2.0", **message}))

    async def ask(self, method: str, params: Json, request_id: str | None = None) -> str | int:
        own_id = request_id or next(self._numbers)
        self._asked[own_id] = method
        await self.send(id=own_id, method=method, params=params)
        return own_id

    async def reply_to(self, request_id: str | int) -> Json:
        await self.read_until(lambda: request_id in self._replies)
        return self._replies.pop(request_id)

    async def call(self, method: str, params: Json) -> Json:
        return await self.reply_to(await self.ask(method, params))

    async def take_from(self, queue: deque[Json]) -> Json:
        await self.read_until(lambda: bool(queue))
        return queue.popleft()

    async def read_until(self, enough: Callable[[], bool]) -> None:
        while not enough():
            frame = await self.socket.recv()
            try:
                self._sort(json.loads(frame) if isinstance(frame, str) else None)
            except ValueError:
                raise Mismatch(f"a frame is not JSON: {frame[:100]!r}") from None

    def _sort(self, message: Json) -> None:
        request_id = message.get("id") if isinstance(message, dict) else None
        asked = self._asked.get(request_id) if isinstance(request_id, str | int) else None
        for member in message if isinstance(message, list) else [message]:
            validate(member, asked)
        match message:
            case {"method": "agent_session_log", "params": {"entries": entries}}:
                self.log += entries
            case {"method": method}:
                self.messages[str(method)].append(message)
            case {"id": str(key) | int(key)} if asked:
                del self._asked[key]
                self._replies[key] = message
            case _:
                self.unmatched.append(message)
