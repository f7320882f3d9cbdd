"""One end of a JSON-RPC conversation over any transport. The harness speaks ACP through it."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import Any

import msgspec
from msgspec import Raw

from turnkeeper_protocol import jsonrpc
from turnkeeper_protocol.errors import ErrorObject, Reason, RpcError
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.wire import encode


class Disconnected(ConnectionError):
    """The conversation ended before the reply came."""


class Peer:
    """Sends requests and matches the responses to them.

    `send` writes one message, and raises `Disconnected` if it can't.
    """

    def __init__(self, send: Callable[[bytes], Awaitable[None]]) -> None:
        self._send = send
        self._numbers = count(1)
        self._unanswered: dict[bytes, list[asyncio.Future[Envelope | None]]] = {}
        self._ended: str | None = None

    async def call(self, method: str, params: Any, request_id: str | None = None) -> Raw:
        own_id = request_id or next(self._numbers)
        key, frame = encode(own_id), jsonrpc.request(own_id, method, params)
        if self._ended is not None:
            raise Disconnected(self._ended)
        future: asyncio.Future[Envelope | None] = asyncio.get_running_loop().create_future()
        self._unanswered.setdefault(key, []).append(future)
        try:
            await self._send(frame)
            response = await future
        finally:
            self._unanswered[key].remove(future)
            if not self._unanswered[key]:
                del self._unanswered[key]
        if response is None:
            raise Disconnected(self._ended)
        if response.error and response.error != jsonrpc.NULL:
            raise _error_of(response)
        return response.result or jsonrpc.NULL

    async def notify(self, method: str, params: Any) -> None:
        with suppress(Disconnected):
            await self._send(jsonrpc.notification(method, params))

    async def respond(self, request_id: Raw, outcome: Any) -> None:
        """Send a result, or an `RpcError`."""
        with suppress(Disconnected):
            await self._send(jsonrpc.response(request_id, outcome))

    async def decline(self, message: Envelope) -> None:
        """Answer a request that we don't know. A notification needs no answer."""
        if message.id:
            error = RpcError(Reason.METHOD_NOT_FOUND.code, f"no method {message.method!r}")
            await self.respond(message.id, error)

    def receive(self, data: bytes) -> Envelope | None:
        """Give a response to its caller. Return a request or a notification."""
        message = jsonrpc.decode_envelope(data)
        if message.method is not None:
            return message
        for future in self._unanswered.get(bytes(message.id), ()):
            if not future.done():
                future.set_result(message)
                break
        return None

    def receive_leniently(self, line: bytes) -> Envelope | None:
        """For programs that aren't ours."""
        if not line.isascii():
            line = line.decode(errors="replace").encode()
        try:
            return self.receive(line)
        except msgspec.DecodeError:
            # JavaScript cuts text between the halves of a surrogate pair, and msgspec refuses
            # the line. The standard library reads it, so only that character is lost.
            # It also reads the NaN that Python programs write.
            lenient = json.loads(line, parse_constant=lambda _: None)
            return self.receive(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))

    def end(self, why: str) -> None:
        """Fail the unanswered calls, in the order in which they were made."""
        self._ended = why
        for futures in self._unanswered.values():
            for future in futures:
                if not future.done():
                    future.set_result(None)


def _error_of(response: Envelope) -> RpcError:
    try:
        error = msgspec.json.decode(response.error, type=ErrorObject)
    except msgspec.ValidationError:
        return RpcError(Reason.INTERNAL_ERROR.code, bytes(response.error).decode()[:500])
    return RpcError(error.code, error.message, error.data)
