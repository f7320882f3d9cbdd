"""uvicorn's HTTP protocol, which by itself waits for ever on a peer that is silent or deaf."""

import asyncio
from collections import OrderedDict

from uvicorn.protocols.http.h11_impl import H11Protocol

from turnkeeper_protocol.limits import Limits
from turnkeeper_server.engine.clock import Clock, Timer


def http_protocol(clock: Clock, limits: Limits) -> type[H11Protocol]:
    """It has deadlines for headers and for writes, and a limit on how many headers are awaited."""
    waiting: OrderedDict[H11Protocol, Timer] = OrderedDict()

    def enter(protocol: H11Protocol) -> None:
        leave(protocol)
        waiting[protocol] = clock.call_later(limits.hello_timeout_ms, protocol.transport.abort)
        if len(waiting) > limits.unauthenticated_connections:
            # The oldest goes, so that idlers can't keep newcomers out.
            leave(oldest := next(iter(waiting)))
            oldest.transport.abort()

    def leave(protocol: H11Protocol) -> None:
        if timer := waiting.pop(protocol, None):
            timer.cancel()

    class Http(H11Protocol):
        stalled: Timer | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            enter(self)

        def handle_events(self) -> None:
            super().handle_events()
            upgraded = self.transport.get_protocol() is not self
            if upgraded or (self.cycle and not self.cycle.response_complete):
                leave(self)

        def on_response_complete(self) -> None:
            if not self.transport.is_closing():
                enter(self)
            super().on_response_complete()

        def pause_writing(self) -> None:
            super().pause_writing()
            self.stalled = clock.call_later(limits.write_timeout_ms, self.transport.abort)

        def resume_writing(self) -> None:
            super().resume_writing()
            if self.stalled:
                self.stalled.cancel()

        def connection_lost(self, exc: Exception | None) -> None:
            leave(self)
            if self.stalled:
                self.stalled.cancel()
            super().connection_lost(exc)

    return Http
