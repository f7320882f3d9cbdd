"""A websocket client that does as little as it can, so that the load isn't the limit."""

import asyncio
import struct
from collections.abc import Callable, Iterable

from benchmarks.runner import Server

_UPGRADE = (
    "GET {} HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
    "Authorization: Bearer {}\r\n\r\n"
)
_FINAL, _TEXT, _PING, _PONG, _MASKED = 0x80, 0x1, 0x9, 0xA, 0x80


def frame(payload: bytes, opcode: int = _TEXT) -> bytes:
    """Masked with zeros, which leaves the payload as it is."""
    if len(payload) < 126:
        length = bytes([_MASKED | len(payload)])
    elif len(payload) < 2**16:
        length = struct.pack("!BH", _MASKED | 126, len(payload))
    else:
        length = struct.pack("!BQ", _MASKED | 127, len(payload))
    return bytes([_FINAL | opcode]) + length + bytes(4) + payload


class Socket(asyncio.Protocol):
    """`on_message` gets each message, or of a fragmented one the last fragment."""

    def __init__(self) -> None:
        self.early: asyncio.Queue[bytes] = asyncio.Queue()
        self.on_message: Callable[[bytes], object] = self.early.put_nowait
        self._opened = asyncio.get_running_loop().create_future()
        self._buffer = b""

    @classmethod
    async def open(cls, server: Server, path: str = "/rpc") -> "Socket":
        transport, socket = await asyncio.get_running_loop().create_connection(
            cls, "127.0.0.1", server.port
        )
        socket.transport = transport
        socket.write, socket.close = transport.write, transport.abort
        socket.write(_UPGRADE.format(path, server.token).encode())
        if b" 101 " not in (answer := await socket._opened):
            raise ConnectionError(answer)
        return socket

    async def until(self, marker: bytes) -> None:
        while marker not in await self.early.get():
            pass

    def data_received(self, data: bytes) -> None:
        data = self._buffer + data
        if not self._opened.done():
            head, ended, rest = data.partition(b"\r\n\r\n")
            if not ended:
                self._buffer = data
                return
            self._opened.set_result(head)
            data = rest
        at = 0
        while len(data) >= at + 2:
            start, length = at + 2, data[at + 1]
            if length >= 126:
                start += 2 if length == 126 else 8
                length = int.from_bytes(data[at + 2 : start])
            if len(data) < start + length:
                break
            if data[at] == _FINAL | _PING:
                self.write(frame(data[start : start + length], _PONG))
            elif data[at] & _FINAL:
                self.on_message(data[start : start + length])
            at = start + length
        self._buffer = data[at:]


async def one_at_a_time(socket: Socket, frames: Iterable[bytes], expected: bytes) -> None:
    """Each is sent when the one before has its reply."""
    remaining, done = iter(frames), asyncio.get_running_loop().create_future()

    def on_reply(reply: bytes) -> None:
        if expected not in reply:
            done.set_exception(RuntimeError(reply))
        elif following := next(remaining, None):
            socket.write(following)
        else:
            done.set_result(None)

    socket.on_message = on_reply
    socket.write(next(remaining))
    await done
