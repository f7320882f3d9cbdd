"""The other end of a connection, as handlers see it."""

import asyncio
import secrets
from collections.abc import Callable

from turnkeeper_protocol.errors import CloseCode
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.transports.websocket.send_queue import SendQueue


class Remote:
    """One without an outbox is an HTTP request or the inbox, and makes no subscriptions."""

    def __init__(self, outbox: SendQueue | None = None) -> None:
        self.id = secrets.token_hex(8)
        self._outbox = outbox
        self.identity: Identity | None = None
        self.signed_in_at = 0
        self.token_digest: bytes | None = None
        self.gone = False
        self.on_sign_in: Callable[[], None] = lambda: None
        self.on_response: Callable[[Envelope], None] = lambda _: None
        self._cleanups: list[Callable[[], object]] = []

    @property
    def outbox(self) -> SendQueue:
        assert self._outbox, "only on a websocket"
        return self._outbox

    def when_gone(self, cleanup: Callable[[], object]) -> None:
        if self.gone:
            cleanup()
        else:
            self._cleanups.append(cleanup)

    def dismiss(self, code: CloseCode, reason: str) -> None:
        """Cut the peer off now, and close the socket behind the replies that are already due."""
        self.leave()
        if self._outbox:
            asyncio.get_running_loop().call_soon(self._outbox.close, code, reason)

    def leave(self) -> None:
        self.gone = True
        self.identity = None
        while self._cleanups:
            self._cleanups.pop()()
