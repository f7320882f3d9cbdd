"""Following a session: every log entry once and in order, and snapshots that only go forward."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

import anyio

from turnkeeper_client.link import Link
from turnkeeper_client.peer import Peer
from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.log import LogEntry
from turnkeeper_protocol.queue import Snapshot
from turnkeeper_protocol.sessions import SessionSubscribe
from turnkeeper_protocol.wire import SessionParams

_BUFFER_BYTES = 8 * MIB


class Subscription:
    """An async iterator over one session's snapshots and log entries.

    If its reader falls far behind, it stops listening and later catches up.
    """

    def __init__(
        self, subscriptions: "Subscriptions", session_id: str, after_seq: int | None
    ) -> None:
        self.session_id = session_id
        self.cursor = after_seq
        self.stale = True
        self._subscriptions = subscriptions
        self._revision = -1
        self._buffer: deque[tuple[Snapshot | LogEntry, int]] = deque()
        self._buffered = 0
        self._ended: RpcError | None = None
        self._changed = asyncio.Event()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Snapshot | LogEntry:
        while not self._buffer:
            if self._ended:
                raise self._ended
            if self.stale:
                await self._subscriptions.renew(self)
            else:
                self._changed.clear()
                await self._changed.wait()
        event, size = self._buffer.popleft()
        self._buffered -= size
        return event

    def take_snapshot(self, snapshot: Snapshot, size: int) -> None:
        if snapshot.revision > self._revision and self._has_room():
            self._revision = snapshot.revision
            self._push(snapshot, size)

    def take_entries(self, entries: list[LogEntry], size: int) -> None:
        if self.cursor is not None and self._has_room():
            for entry in entries:
                # Others were had before, or will come again from the renewed cursor.
                if entry.seq == self.cursor + 1:
                    self.cursor = entry.seq
                    self._push(entry, size // len(entries))

    def mark_stale(self) -> None:
        self.stale = True
        self._changed.set()

    def end(self) -> None:
        self._ended = refusal(Reason.FORBIDDEN, "the session was deleted, or is no longer shared")
        self._changed.set()

    def _has_room(self) -> bool:
        if self._buffered > _BUFFER_BYTES:
            self.stale = True
        return self._buffered <= _BUFFER_BYTES

    def _push(self, event: Snapshot | LogEntry, size: int) -> None:
        self._buffer.append((event, size))
        self._buffered += size
        self._changed.set()


class Subscriptions:
    """The server keeps one subscription for each session and connection. Ours share it."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._open: defaultdict[str, list[Subscription]] = defaultdict(list)
        link.handlers[methods.AGENT_SESSION_QUEUE.name] = self._on_snapshot
        link.handlers[methods.AGENT_SESSION_LOG.name] = self._on_log
        link.handlers[methods.SUBSCRIPTION_ENDED.name] = self._on_end
        link.observers.add(self._on_connection_change)

    @asynccontextmanager
    async def open(self, session_id: str, after_seq: int | None) -> AsyncIterator[Subscription]:
        subscription = Subscription(self, session_id, after_seq)
        self._open[session_id].append(subscription)
        try:
            await self.renew(subscription)
            yield subscription
        finally:
            self._open[session_id].remove(subscription)
            if not self._open[session_id]:
                del self._open[session_id]
                await self._unsubscribe(session_id)

    async def renew(self, subscription: Subscription) -> None:
        await self._link.ready()
        session_id = subscription.session_id
        cursors = [each.cursor for each in self._open[session_id] if each.cursor is not None]
        subscription.stale = False
        try:
            subscribe = SessionSubscribe(session_id, min(cursors, default=None))
            await self._link.call(methods.SESSION_SUBSCRIBE, subscribe)
        except BaseException:
            subscription.stale = True
            raise

    async def _unsubscribe(self, session_id: str) -> None:
        if peer := self._link.peer:
            with anyio.move_on_after(1, shield=True):
                await peer.notify(methods.SESSION_UNSUBSCRIBE.name, SessionParams(session_id))

    def _on_snapshot(self, _: Peer, message: Envelope) -> None:
        snapshot = methods.AGENT_SESSION_QUEUE.decode_params(message.params)
        for subscription in self._open.get(snapshot.agent_session_id, ()):
            subscription.take_snapshot(snapshot, len(message.params))

    def _on_log(self, _: Peer, message: Envelope) -> None:
        appended = methods.AGENT_SESSION_LOG.decode_params(message.params)
        for subscription in self._open.get(appended.agent_session_id, ()):
            subscription.take_entries(appended.entries, len(message.params))

    def _on_end(self, _: Peer, message: Envelope) -> None:
        ended = methods.SUBSCRIPTION_ENDED.decode_params(message.params)
        for subscription in self._open.get(ended.agent_session_id, ()):
            subscription.end()

    def _on_connection_change(self) -> None:
        if self._link.peer is None:
            for subscriptions in self._open.values():
                for subscription in subscriptions:
                    subscription.mark_stale()
