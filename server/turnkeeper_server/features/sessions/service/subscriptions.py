"""Sends a session's snapshots and log to its subscribers.

A subscriber that is behind costs no memory: it is owed only the newest snapshot, and it gets
the log from the database until it has caught up.
"""

import logging
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup
from msgspec import Raw

from turnkeeper_protocol.errors import check_limit
from turnkeeper_protocol.jsonrpc import notification
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.log import LogAppended
from turnkeeper_protocol.methods import AGENT_SESSION_LOG, AGENT_SESSION_QUEUE, SUBSCRIPTION_ENDED
from turnkeeper_protocol.sessions import SubscriptionEnded
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.db.database import Database
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules.access import level_of
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.store.changes import SessionRecord, StorageError
from turnkeeper_server.transports.websocket.send_queue import Outgoing

logger = logging.getLogger(__name__)

_CATCH_UP_BYTES = 512 * KIB


@dataclass(slots=True, eq=False)
class _Subscription:
    """`cursor` is the last log entry sent, or None if the log isn't wanted."""

    remote: Remote
    cursor: int | None


@dataclass(slots=True)
class _Channel:
    last_seq: int
    revision: int
    subscriptions: dict[Remote, _Subscription] = field(default_factory=dict)


@dataclass(slots=True)
class _Subscriber:
    """`lagging` is the sessions whose log is being read from the database, used as a set."""

    sessions: set[str] = field(default_factory=set)
    lagging: dict[str, None] = field(default_factory=dict)
    catching_up: bool = False


class Subscriptions:
    def __init__(self, database: Database, tasks: TaskGroup) -> None:
        self._database = database
        self._tasks = tasks
        self._channels: dict[str, _Channel] = {}
        self._subscribers: dict[Remote, _Subscriber] = {}

    def add(self, remote: Remote, record: SessionRecord, after_seq: int | None) -> None:
        """Subscribing again replaces the earlier subscription."""
        session_id = record.session.id
        is_new = remote not in self._subscribers
        subscriber = self._subscribers.setdefault(remote, _Subscriber())
        held = len(subscriber.sessions) + (session_id not in subscriber.sessions)
        check_limit("this connection", held, LIMITS.subscriptions, "subscriptions")
        subscriber.sessions.add(session_id)
        channel = self._channels.setdefault(
            session_id, _Channel(record.last_seq, record.session.revision)
        )
        channel.subscriptions[remote] = _Subscription(remote, after_seq)
        remote.outbox.send_latest(session_id, _snapshot_message(record.session))
        if after_seq is not None and after_seq < channel.last_seq:
            self._fall_behind(remote, session_id)
        if is_new:
            remote.when_gone(partial(self._remove_all, remote))

    def remove(self, remote: Remote, session_id: str) -> None:
        channel = self._channels.get(session_id)
        if channel and channel.subscriptions.pop(remote, None):
            self._subscribers[remote].sessions.remove(session_id)
            remote.outbox.withdraw(session_id)
            if not channel.subscriptions:
                del self._channels[session_id]

    def end_without_access(self, session_id: str, session: Session | None) -> None:
        channel = self._channels.get(session_id)
        ended = partial(notification, SUBSCRIPTION_ENDED.name, SubscriptionEnded(session_id))
        for remote in list(channel.subscriptions if channel else ()):
            if not (session and remote.identity and level_of(remote.identity, session)):
                self.remove(remote, session_id)
                remote.outbox.send(Outgoing(ended))

    def send_snapshot(self, session: Session) -> None:
        channel = self._channels.get(session.id)
        if channel and channel.revision < session.revision:
            channel.revision = session.revision
            message = _snapshot_message(session)
            for remote in channel.subscriptions:
                remote.outbox.send_latest(session.id, message)

    def last_seq(self, session_id: str) -> int | None:
        """Where the log ended when its subscribers were last told. None if it has none."""
        channel = self._channels.get(session_id)
        return channel.last_seq if channel else None

    def send_log(self, session_id: str, bodies: list[bytes], last_seq: int) -> None:
        """`bodies` are the next entries, though perhaps not all up to `last_seq`."""
        if not (channel := self._channels.get(session_id)):
            return
        before, channel.last_seq = channel.last_seq, last_seq
        fits = before + len(bodies) == last_seq and sum(map(len, bodies)) <= LIMITS.page_bytes
        message = _log_message(session_id, bodies)
        for remote, subscription in channel.subscriptions.items():
            if subscription.cursor is None:
                continue
            if fits and subscription.cursor == before and not remote.outbox.behind:
                remote.outbox.send(message)
                subscription.cursor = channel.last_seq
            else:
                self._fall_behind(remote, session_id)

    def _remove_all(self, remote: Remote) -> None:
        for session_id in list(self._subscribers[remote].sessions):
            self.remove(remote, session_id)
        del self._subscribers[remote]

    def _fall_behind(self, remote: Remote, session_id: str) -> None:
        subscriber = self._subscribers[remote]
        subscriber.lagging[session_id] = None
        if not subscriber.catching_up:
            subscriber.catching_up = True
            self._tasks.start_soon(self._catch_up, remote, subscriber)

    async def _catch_up(self, remote: Remote, subscriber: _Subscriber) -> None:
        """One page at a time for a connection, taking its sessions in turn."""
        while subscriber.lagging and not remote.gone:
            await remote.outbox.wait_until_caught_up()
            session_id = next(iter(subscriber.lagging))
            del subscriber.lagging[session_id]
            try:
                more = await self._send_page(remote, session_id)
            except StorageError as error:
                logger.error("storage is failing: %s", error)
                await anyio.sleep(1)
                more = True
            if more:
                subscriber.lagging[session_id] = None
        subscriber.catching_up = False

    async def _send_page(self, remote: Remote, session_id: str) -> bool:
        """Return whether to look at this subscription again."""
        channel = self._channels.get(session_id)
        subscription = channel and channel.subscriptions.get(remote)
        if not channel or not subscription or subscription.cursor in (None, channel.last_seq):
            return False
        cursor = subscription.cursor or 0
        within = queries.LogRange(session_id, cursor, channel.last_seq + 1, LIMITS.page_length)
        page = await self._database.read(queries.log_page, within, _CATCH_UP_BYTES)
        # The subscription may have ended or been replaced during the read.
        if page and channel.subscriptions.get(remote) is subscription:
            remote.outbox.send(_log_message(session_id, page))
            subscription.cursor = cursor + len(page)
        return True


def _snapshot_message(session: Session) -> Outgoing:
    return Outgoing(lambda: notification(AGENT_SESSION_QUEUE.name, views.snapshot(session)))


def _log_message(session_id: str, bodies: list[bytes]) -> Outgoing:
    def encode() -> bytes:
        entries: list[Any] = [Raw(body) for body in bodies]
        return notification(AGENT_SESSION_LOG.name, LogAppended(session_id, entries))

    return Outgoing(encode)
