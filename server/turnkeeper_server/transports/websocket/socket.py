"""A websocket from its upgrade on: the `websockets` state machine, on a transport from uvicorn.

It doesn't go through ASGI. There a message is framed anew for each viewer, an idle viewer takes
much more memory, and both sending and closing wait for ever on a peer that has stopped reading.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from http import HTTPStatus
from typing import cast

from starlette.responses import Response as Denial
from uvicorn.server import ServerState
from websockets import Headers, Protocol, Request, Response, ServerProtocol, Side, State
from websockets.frames import DATA_OPCODES, CloseCode, Frame, Opcode

from turnkeeper_protocol.limits import KIB, LIMITS, MIB
from turnkeeper_server.transports.budget import Account, Budget
from turnkeeper_server.transports.websocket.frames import ParsedFrame
from turnkeeper_server.transports.websocket.receive_queue import (
    ReceiveQueue,
    ReceiveScheduler,
    Steps,
)

logger = logging.getLogger(__name__)

_LARGE_READ_BYTES = 32 * KIB
_UNCOUNTED_BYTES = 4 * KIB
_UNAUTHENTICATED_BYTES = 64 * KIB
# More than a send queue ever leaves there, so only pongs that nobody reads can pass it.
_TRANSPORT_BYTES = 2 * MIB
_PING_EVERY_S = 20
_CLOSE_WITHIN_S = 10


def text_frame(fragments: Sequence[bytes | memoryview], index: int) -> bytes:
    """Pings can pass between the fragments of a message."""
    opcode = Opcode.CONT if index else Opcode.TEXT
    return Frame(opcode, fragments[index], index == len(fragments) - 1).serialize(mask=False)


class Socket(asyncio.Protocol):
    """`serve` must `accept` or `deny` its `upgrade`."""

    upgrade: Request

    def __init__(
        self,
        serve: Callable[["Socket"], Awaitable[None]],
        budget: Budget,
        scheduler: ReceiveScheduler,
        server_state: ServerState,
        **_: object,
    ) -> None:
        self.account = Account(budget, self.abort)
        # What the account holds of bytes that came in, and of those in the transport's buffer.
        self._received = self._stalled = 0
        self.can_write = True
        self.on_writable: Callable[[], None] = lambda: None
        self._serve = serve
        self._budget = budget
        self._server = server_state
        self._loop = asyncio.get_running_loop()
        self._wire = Protocol(Side.SERVER, max_size=LIMITS.frame_bytes)
        self._handshake: Response | None = None
        self._is_open = self._is_paused = self._owes_pong = self._waits_its_turn = False
        self._allowance: int | None = _UNAUTHENTICATED_BYTES
        self._is_text = True
        self._fragments = bytearray()
        self._messages = ReceiveQueue(scheduler, self._note_progress)
        self._timer: asyncio.TimerHandle | None = None
        self._take_data = self._take_upgrade

    def accept(self) -> None:
        if self._handshake and not self._transport.is_closing():
            self._transport.write(self._handshake.serialize())
            self._handshake, self._is_open = None, True
            self._set_timer(_PING_EVERY_S, self._ping)
        del self.upgrade

    def deny(self, denial: Denial) -> None:
        status = HTTPStatus(denial.status_code)
        headers = Headers(denial.headers, connection="close")
        self._refuse(Response(status, status.phrase, headers, bytes(denial.body)))

    async def receive(self, take: Callable[[list[ParsedFrame]], Steps]) -> None:
        """Hand the messages to `take`, until the socket has closed.

        While some wait to be taken, the socket isn't read: that is the backpressure.
        """
        if self._is_open:
            self._adjust_reading()
            await self._messages.run(take)

    def trust(self) -> None:
        """Lift the limit on what an unauthenticated peer may make us buffer."""
        self._allowance = None
        self._adjust_reading()

    def write(self, frames: bytes) -> None:
        if self._is_open and not self._transport.is_closing():
            self._transport.write(frames)

    def close(self, code: int, reason: str) -> None:
        """Say why, and cut the connection if the peer doesn't close its side in time."""
        if self._is_open:
            self._wire.send_close(code, reason)
            self._send_control_frames()
            self._adjust_reading()

    def abort(self) -> None:
        self._transport.abort()

    # For the event loop and uvicorn

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._server.connections.add(self)  # type: ignore[arg-type]

    def data_received(self, data: bytes) -> None:
        self._owes_pong = False  # Anything is as good a sign of life.
        if self._allowance is not None:
            self._allowance -= len(data)
        self._take_data(data)

    def pause_writing(self) -> None:
        self.can_write = False
        self._stalled = self._transport.get_write_buffer_size()
        self.account.add(self._stalled)

    def resume_writing(self) -> None:
        self.can_write = True
        self.account.add(-self._stalled)
        self._stalled = 0
        self.on_writable()

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.connections.discard(self)
        self._is_open = False
        self.account.close()
        if self._timer:
            self._timer.cancel()
        # Half a large frame shouldn't wait for the garbage collector.
        self._wire.parser.close()
        self._wire.reader.discard()
        self._fragments.clear()
        self.resume_writing()  # Into nothing, so that no call waits for room.
        self._messages.close()

    def shutdown(self) -> None:
        self.close(CloseCode.SERVICE_RESTART, "")
        self._transport.close()

    # Coming in

    def _take_upgrade(self, data: bytes) -> None:
        self._take_data = self._take_frames
        server = ServerProtocol()
        server.receive_data(data)
        if not (requests := server.events_received()):
            self._refuse(server.reject(HTTPStatus.BAD_REQUEST, "not a websocket upgrade\n"))
            return
        self.upgrade = cast(Request, requests[0])
        self._handshake = server.accept(self.upgrade)
        if self._handshake.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
            self._task = self._loop.create_task(self._run())
            self._server.tasks.add(self._task)
            self._adjust_reading()
        else:
            self._refuse(self._handshake)

    def _take_frames(self, data: bytes) -> None:
        if self._is_spent and not self._is_open and not self._handshake:
            # The wire would gather a whole frame. Without it we miss the peer's close, so hang up.
            transport = self._transport
            (transport.write_eof if transport.can_write_eof() else transport.close)()
            return
        was_busy = self._messages.is_busy
        self._wire.receive_data(data)
        for frame in cast("list[Frame]", self._wire.events_received()):
            if frame.opcode in DATA_OPCODES and self._is_open and not self._gather(frame):
                break
        if len(data) > _LARGE_READ_BYTES and not self._waits_its_turn:
            self._waits_its_turn = True
            self._budget.read_in_turn(self._take_turn)
        if was_busy or self._allowance is not None or self._waits_its_turn:
            self._adjust_reading()
        if self._wire.writes:
            self._send_control_frames()
        self._count_received()

    def _note_progress(self) -> None:
        if self._received or self._is_paused:
            self._count_received()
            self._adjust_reading()

    def _take_turn(self) -> None:
        self._waits_its_turn = False
        self._adjust_reading()

    def _count_received(self) -> None:
        """Small messages are common and cheap, so the account hears only of what is beyond them."""
        size = len(self._wire.reader.buffer) + len(self._fragments) - _UNCOUNTED_BYTES
        size += self._messages.size
        if size > 0 or self._received:
            before, self._received = self._received, max(size, 0)
            self.account.add(self._received - before)

    def _gather(self, frame: Frame) -> bool:
        """Return whether it was well formed."""
        if frame.opcode is not Opcode.CONT:
            self._is_text = frame.opcode is Opcode.TEXT
        if not frame.fin:
            self._fragments += frame.data
            return True
        message = b"".join((self._fragments, frame.data)) if self._fragments else bytes(frame.data)
        self._fragments.clear()
        try:
            if self._is_text and not message.isascii():
                message.decode()
        except UnicodeDecodeError:
            self._wire.fail(CloseCode.INVALID_DATA, "a text frame must be UTF-8")
            return False
        self._messages.add(message if self._is_text else None)
        return True

    async def _run(self) -> None:
        try:
            await self._serve(self)
        except Exception:
            logger.exception("a connection failed")
            self.abort()
        finally:
            self._server.tasks.discard(self._task)

    @property
    def _is_spent(self) -> bool:
        return self._allowance is not None and self._allowance < 0

    def _adjust_reading(self) -> None:
        has_enough = self._is_spent or self._messages.waiting or self._waits_its_turn
        must_pause = bool(self._handshake or (self._is_open and has_enough))
        if must_pause != self._is_paused and not self._transport.is_closing():
            self._is_paused = must_pause
            (self._transport.pause_reading if must_pause else self._transport.resume_reading)()

    # Going out

    def _refuse(self, response: Response) -> None:
        if not self._transport.is_closing():
            self._transport.write(response.serialize())
            self._transport.close()

    def _send_control_frames(self) -> None:
        self.write(b"".join(self._wire.data_to_send()))
        if self._transport.get_write_buffer_size() > _TRANSPORT_BYTES:
            self.abort()
        if self._is_open and self._wire.state is not State.OPEN:
            self._is_open = False
            # `transport.close()` waits for a full buffer to drain, which it may never do.
            self._set_timer(_CLOSE_WITHIN_S, self.abort)
            self._messages.close()
        if self._wire.eof_sent:
            self._transport.close()

    def _ping(self) -> None:
        # While we aren't reading, the pong may be among the bytes that wait.
        if self._owes_pong and not self._is_paused:
            self.abort()
            return
        self._owes_pong = True
        self._set_timer(_PING_EVERY_S, self._ping)
        self._wire.send_ping(b"")
        self._send_control_frames()

    def _set_timer(self, seconds: float, callback: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, callback)
