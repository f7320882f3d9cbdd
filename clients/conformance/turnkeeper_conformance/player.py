"""One connection to the server under test, on the bare wire."""

import json
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import count
from typing import Self

from websockets.asyncio.client import ClientConnection, connect

from turnkeeper_conformance.case import Json
from turnkeeper_conformance.patterns import Mismatch, brief
from turnkeeper_conformance.target import Target
from turnkeeper_conformance.transcript import Transcript
from turnkeeper_conformance.validation import validate


def bearer(token: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


class Player:
    """One of a case's named connections, such as `owner` or `harness`.

    Frames are read only while a step waits, and are queued by kind until a step wants them.
    While it `is_strict`, any frame that breaks the schema is a failure.
    """

    def __init__(self, name: str, socket: ClientConnection, transcript: Transcript) -> None:
        self.name = name
        self.socket = socket
        self.messages: defaultdict[str, deque[Json]] = defaultdict(deque)
        self.log: deque[Json] = deque()
        self.unmatched: deque[Json] = deque()
        self.is_strict = True
        self._transcript = transcript
        self._asked: dict[str | int, str] = {}
        self._replies: dict[str | int, Json] = {}
        self._numbers = count(1000)

    @classmethod
    async def open(
        cls, name: str, target: Target, headers: dict[str, str], transcript: Transcript
    ) -> Self:
        socket = await connect(
            target.url,
            additional_headers=headers,
            proxy=None if target.is_local else True,
            open_timeout=None,
            ping_interval=None,
            max_size=None,
            # A player that no step reads from must still answer the server's pings.
            max_queue=None,
            compression=None,
        )
        return cls(name, socket, transcript)

    async def send_frame(self, frame: Json) -> None:
        text = frame if isinstance(frame, str) else json.dumps(frame, ensure_ascii=False)
        self._transcript.sent(self.name, text)
        await self.socket.send(text)

    async def send(self, **message: Json) -> None:
        await self.send_frame({"jsonrpc": "2.0", **message})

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
            if not isinstance(frame := await self.socket.recv(), str):
                raise Mismatch(f"a frame is not text: {frame[:100]!r}")
            self._transcript.received(self.name, frame)
            self._sort(parsed(frame))

    def _sort(self, message: Json) -> None:
        request_id = message.get("id") if isinstance(message, dict) else None
        asked = self._asked.get(request_id) if isinstance(request_id, str | int) else None
        for member in message if isinstance(message, list) else [message]:
            if self.is_strict:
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


def parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        raise Mismatch(f"this is not JSON: {brief(text)}") from None
