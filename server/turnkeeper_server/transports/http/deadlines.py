"""Deadlines for HTTP, since uvicorn by itself waits for ever on a peer that is silent or deaf.

A request's body and its response also count towards the budget for bytes in flight. All this rests
only on ASGI, and on the methods that every `asyncio.Protocol` has.
"""

import asyncio
from collections import OrderedDict

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from turnkeeper_protocol.limits import Limits
from turnkeeper_server.engine.clock import Clock, Timer
from turnkeeper_server.transports.budget import Account, Budget


def with_deadlines(
    app: ASGIApp, clock: Clock, limits: Limits, budget: Budget
) -> tuple[ASGIApp, type[H11Protocol]]:
    """Return the application and the protocol for uvicorn."""

    class Http(H11Protocol):
        open_requests = unsent = 0
        stalled: Timer | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            ends = (transport.get_extra_info(each) for each in ("peername", "sockname"))
            self.socket, self.ends = transport, tuple(each and each[:2] for each in ends)
            self.account = Account(budget, transport.abort)
            connections[self.ends] = self
            self.await_request()

        def data_received(self, data: bytes) -> None:
            super().data_received(data)
            if self.socket.get_protocol() is not self:
                self.forget()  # It is a websocket now.

        def pause_writing(self) -> None:
            super().pause_writing()
            self.stalled = clock.call_later(limits.write_timeout_ms, self.socket.abort)
            self.unsent = self.socket.get_write_buffer_size()
            self.account.add(self.unsent)

        def resume_writing(self) -> None:
            super().resume_writing()
            self.account.add(-self.unsent)
            if self.stalled:
                self.stalled.cancel()

        def connection_lost(self, exc: Exception | None) -> None:
            self.forget()
            super().connection_lost(exc)

        def await_request(self) -> None:
            silent[self] = clock.call_later(limits.hello_timeout_ms, self.socket.abort)
            if len(silent) > limits.unauthenticated_connections:
                # The oldest goes, so that idlers can't keep newcomers out.
                oldest, timer = silent.popitem(last=False)
                timer.cancel()
                oldest.socket.abort()

        def forget(self) -> None:
            self.account.close()
            if connections.get(self.ends) is self:
                del connections[self.ends]
            for timer in filter(None, (silent.pop(self, None), self.stalled)):
                timer.cancel()

    # By the addresses of both ends, which is how ASGI names a connection.
    connections: dict[object, Http] = {}
    # Those that owe us a request, oldest first.
    silent: OrderedDict[Http, Timer] = OrderedDict()

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if not (connection := connections.get((scope["client"], scope["server"]))):
            return await app(scope, receive, send)  # The peer has gone already.
        connection.open_requests += 1
        if timer := silent.pop(connection, None):
            timer.cancel()
        try:
            await _counted(app, scope, receive, send, connection.account)
        finally:
            connection.open_requests -= 1
            if not connection.open_requests and connections.get(connection.ends) is connection:
                connection.await_request()

    return serve, Http


async def _counted(
    app: ASGIApp, scope: Scope, receive: Receive, send: Send, account: Account
) -> None:
    received = 0

    async def counting_receive() -> Message:
        nonlocal received
        message = await receive()
        received += (size := len(message.get("body", b"")))
        account.add(size)
        return message

    async def counting_send(message: Message) -> None:
        account.add(size := len(message.get("body", b"")))
        try:
            await send(message)
        finally:
            account.add(-size)

    try:
        await app(scope, counting_receive, counting_send)
    finally:
        account.add(-received)
