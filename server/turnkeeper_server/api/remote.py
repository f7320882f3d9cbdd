"""The other end of a connection, as handlers see it."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Raw

from turnkeeper_protocol.errors import CloseCode
from turnkeeper_protocol.methods import Method, Notification
from turnkeeper_server.api.identity import Identity

P = TypeVar("P")


class Message(Generic[P]):
    """A notification for any number of readers. Its params are made when the first needs them."""

    __slots__ = ("encoded", "method", "params")

    def __init__(self, method: Notification[P] | str, params: Callable[[], P]) -> None:
        self.method = method if isinstance(method, str) else method.name
        self.params = params
        # The transport keeps its bytes here, so that they are made only once.
        self.encoded: Any = None


class Channel(Protocol):
    """The way to a caller that holds a socket. Nothing here blocks on a slow reader."""

    @property
    def behind(self) -> bool:
        """Whether much of what it was sent is still unwritten."""

    def send(self, message: Message[Any]) -> None: ...

    def send_latest(self, key: object, message: Message[Any]) -> None:
        """For a reader that is behind, it replaces any message under the same key."""

    def withdraw(self, key: object) -> None: ...

    def request(self, request_id: str, method: Method[P, Any], params: P) -> None:
        """The answer comes to `Remote.on_response`."""

    async def wait_until_caught_up(self) -> None: ...

    def close(self, code: int, reason: str) -> None:
        """Close the socket once what it was sent has been written."""


class Remote:
    """One without a channel is an HTTP request or the inbox, and makes no subscriptions."""

    def __init__(self, channel: Channel | None = None) -> None:
        self.id = secrets.token_hex(8)
        self._channel = channel
        self.identity: Identity | None = None
        self.signed_in_at = 0
        self.token_digest: bytes | None = None
        self.gone = False
        self.on_sign_in: Callable[[], None] = lambda: None
        # Gets a request's id, with its result or the message of its error.
        self.on_response: Callable[[str, Raw | str], None] = lambda *_: None
        self._cleanups: list[Callable[[], object]] = []

    @property
    def has_socket(self) -> bool:
        return self._channel is not None

    @property
    def channel(self) -> Channel:
        assert self._channel, "only on a websocket"
        return self._channel

    def when_gone(self, cleanup: Callable[[], object]) -> None:
        if self.gone:
            cleanup()
        else:
            self._cleanups.append(cleanup)

    def dismiss(self, code: CloseCode, reason: str) -> None:
        """Cut the peer off now, and close the socket behind the replies that are already due."""
        self.leave()
        if self._channel:
            asyncio.get_running_loop().call_soon(self._channel.close, code, reason)

    def leave(self) -> None:
        self.gone = True
        self.identity = None
        while self._cleanups:
            self._cleanups.pop()()
