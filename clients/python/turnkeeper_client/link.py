"""A connection to the server that comes back by itself, and calls that outlast its drops."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count
from ssl import SSLContext
from typing import Any, NoReturn, TypeVar
from urllib.parse import urlsplit

import anyio
import msgspec
from msgspec import Raw
from uuid_utils import uuid7
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from turnkeeper_client.background import alongside
from turnkeeper_client.errors import Replaced, Unreachable
from turnkeeper_client.peer import Disconnected, Peer
from turnkeeper_protocol import jsonrpc
from turnkeeper_protocol.access import UNKNOWN_TOKEN, Hello, Welcome
from turnkeeper_protocol.errors import CloseCode, Reason, RpcError, check_limit, refusal
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.methods import HELLO, Effect, Method
from turnkeeper_protocol.wire import as_uuid, encode

logger = logging.getLogger(__name__)

P = TypeVar("P")
R = TypeVar("R")
Handler = Callable[[Peer, jsonrpc.Envelope], None]

_FIRST_DELAY_S = 0.05
_LONGEST_DELAY_S = 3.0
_OPEN_TIMEOUT_S = 10
_LONGEST_SILENCE_S = 30
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Link:
    """Keeps one websocket open, and sends each call again until it is answered.

    `patience` is how many seconds to keep trying without success. None is for ever.
    """

    def __init__(
        self, url: str, token: str, patience: float | None, tls: SSLContext | None = None
    ) -> None:
        self.url = url
        self._tls_options: dict[str, Any] = {"ssl": tls} if tls else {}
        self.welcome: Welcome | None = None
        self.handlers: dict[str, Handler] = {}
        # Run on each new connection before any call is sent on it.
        self.on_connect: list[Callable[[Peer], Awaitable[None]]] = []
        # Told when a connection is ready, when it is lost, and when the link gives up.
        self.observers: set[Callable[[], None]] = set()
        self.peer: Peer | None = None
        self.failure: Exception | None = None
        # With other nodes to turn to: how many seconds without a sign of life are too many.
        self.silence_timeout: float | None = None
        self._timeouts = 0
        self._heard_at = 0.0
        self._token = token
        self._patience = patience
        self._changed = asyncio.Event()

    async def call(self, method: Method[P, R], params: P, request_id: str | None = None) -> R:
        """Send until there is a reply that isn't retryable, always under the same id."""
        if request_id is not None and not as_uuid(request_id):
            raise refusal(Reason.INVALID_PARAMS, f"an id must be a UUID, unlike {request_id!r}")
        if request_id is None and method.effect is Effect.ONCE:
            request_id = str(uuid7())
        encoded = _sendable(params)
        backoff = _Backoff(self._patience)
        while True:
            peer = self.peer or await self.ready()
            try:
                return method.decode_result(await peer.call(method.name, encoded, request_id))
            except Disconnected as error:
                if method.effect is Effect.EVERY_TIME:
                    raise Unreachable(f"the connection dropped during {method.name}") from error
                while self.peer is peer:
                    await self._changed.wait()
            except RpcError as error:
                if not error.retryable or backoff.exhausted:
                    raise
                await backoff.pause()

    async def ready(self) -> Peer:
        while self.peer is None:
            if self.failure:
                raise self.failure
            await self._changed.wait()
        return self.peer

    async def failed(self) -> NoReturn:
        """Wait until the link gives up, and raise why."""
        while self.failure is None:
            await self._changed.wait()
        raise self.failure

    async def run(self, *, wait_for_server: bool) -> None:
        try:
            await self._keep_connected(wait_for_server)
        except (RpcError, Unreachable, Replaced) as error:
            self.failure = error
        finally:
            self.failure = self.failure or Unreachable("the client is closed")
            self._set_peer(None)

    async def _keep_connected(self, wait_for_server: bool) -> NoReturn:
        backoff = _Backoff(self._patience)
        while True:
            welcome_before = self.welcome
            try:
                await self._connect_once()
            except (OSError, WebSocketException, RpcError) as error:
                if fatal := _fatal(error):
                    raise fatal from None
                self._timeouts += isinstance(error, TimeoutError)
                if self.welcome is not welcome_before:
                    backoff = _Backoff(self._patience)
                if backoff.exhausted or not (self.welcome or wait_for_server):
                    raise Unreachable(f"can't reach {self.url}: {error}") from error
                if backoff.is_first:
                    logger.warning("no connection to %s (%s); trying again", self.url, error)
            await backoff.pause()

    async def _connect_once(self) -> None:
        opening = connect(
            self.url,
            additional_headers={"Authorization": f"Bearer {self._token}"},
            compression=None,
            max_size=2 * LIMITS.frame_bytes,
            open_timeout=self._current_timeout or _OPEN_TIMEOUT_S,
            close_timeout=1,
            proxy=None if urlsplit(self.url).hostname in _LOOPBACK else True,
            **self._tls_options,
        )
        async with opening as socket:
            peer = Peer(partial(_send, socket))
            async with alongside(self._handshake(peer), self._ping(socket)):
                try:
                    while True:
                        frame = await socket.recv(decode=False)
                        self._heard_at = time.monotonic()
                        await self._take(peer, frame)
                finally:
                    self._set_peer(None)
                    peer.end("the connection closed")

    @property
    def _current_timeout(self) -> float | None:
        """It doubles with each time that it ran out, since a slow line looks the same."""
        return self.silence_timeout and min(
            self.silence_timeout * 2**self._timeouts, _LONGEST_SILENCE_S
        )

    async def _ping(self, socket: ClientConnection) -> None:
        """A node that hangs, or whose machine is gone, closes no socket."""
        if self.silence_timeout is None:
            await self.ready()
        for answered in count():
            if (limit := self._current_timeout) is None:
                return
            asked_at = time.monotonic()
            with anyio.move_on_after(limit) as waiting, suppress(ConnectionClosed):
                await (await socket.ping())
            if waiting.cancelled_caught and self._heard_at < asked_at:
                self._timeouts += 1
                socket.transport.abort()
                return
            if answered > _LONGEST_SILENCE_S:
                self._timeouts = 0
            await anyio.sleep(1)

    async def _handshake(self, peer: Peer) -> None:
        try:
            welcome = HELLO.decode_result(await peer.call(HELLO.name, Hello()))
            for hook in self.on_connect:
                await hook(peer)
        except Disconnected:
            return  # The reader raises the cause.
        if self.welcome:
            logger.warning("connected to %s again", self.url)
        self.welcome = welcome
        self._set_peer(peer)

    async def _take(self, peer: Peer, frame: bytes) -> None:
        try:
            if message := peer.receive(frame):
                if handler := self.handlers.get(str(message.method)):
                    handler(peer, message)
                else:
                    await peer.decline(message)
        except msgspec.DecodeError as error:
            why = f"{self.url} sent something that this client doesn't understand: {error}"
            raise refusal(Reason.PARSE_ERROR, why) from error

    def _set_peer(self, peer: Peer | None) -> None:
        self.peer = peer
        self._changed.set()
        self._changed = asyncio.Event()
        for observer in self.observers:
            observer()


class _Backoff:
    """Growing pauses, with jitter so that clients don't all come back at once."""

    def __init__(self, patience: float | None) -> None:
        self._patience = patience
        self._since: float | None = None
        self._delay = _FIRST_DELAY_S

    @property
    def is_first(self) -> bool:
        return self._since is None

    @property
    def exhausted(self) -> bool:
        elapsed = 0 if self._since is None else anyio.current_time() - self._since
        return self._patience is not None and elapsed >= self._patience

    async def pause(self) -> None:
        self._since = self._since or anyio.current_time()
        await anyio.sleep(random.uniform(self._delay / 2, self._delay))
        self._delay = min(self._delay * 2, _LONGEST_DELAY_S)


async def _send(socket: ClientConnection, frame: bytes) -> None:
    try:
        await socket.send(frame, text=True)
    except ConnectionClosed as error:
        raise Disconnected(str(error)) from error


def _sendable(params: Any) -> Raw:
    """Refuse here what would fail a whole frame, since that failure wouldn't name the call."""
    try:
        encoded = encode(params)
    except UnicodeEncodeError:
        raise refusal(Reason.INVALID_PARAMS, "a string holds a lone surrogate") from None
    check_limit("the call", len(encoded), LIMITS.frame_bytes - KIB)
    jsonrpc.check_shape(encoded, nesting=LIMITS.nesting - 1, values=LIMITS.values_per_frame - KIB)
    return Raw(encoded)


def _fatal(error: Exception) -> Exception | None:
    """What to give up with, or None if trying again may help."""
    match error:
        case RpcError() if not error.retryable:
            return error
        case InvalidStatus() if error.response.status_code == Reason.UNAUTHENTICATED.http_status:
            return refusal(Reason.UNAUTHENTICATED, UNKNOWN_TOKEN)
        case ConnectionClosed(rcvd=close) if close and close.code == CloseCode.UNAUTHENTICATED:
            return refusal(Reason.UNAUTHENTICATED, close.reason)
        case ConnectionClosed(rcvd=close) if close and close.code == CloseCode.REPLACED:
            return Replaced(close.reason)
    return None
