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
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.log import LogAppended
from turnkeeper_protocol.methods import AGENT_SESSION_LOG, AGENT_SESSION_QUEUE, SUBSCRIPTION_ENDED
from turnkeeper_protocol.queue import Snapshot
from turnkeeper_protocol.sessions import SubscriptionEnded
from turnkeeper_server.api.remote import Message, Remote
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import LogRow, Session, SessionRecord
from turnkeeper_server.features.sessions.rules.access import level_of
from turnkeeper_server.features.sessions.store import queries

logger = logging.getLogger(__name__)

_CATCH_UP_BYTES = 512 * KIB


@dataclass(slots=True, eq=False)
class _Subscription:
    """`cursor` is the last log entry sent, or None if the log isn't wanted."""

    remote: Remote
    cursor: int | None


@dataclass(slots=True)
class _Topic:
    """One session's subscribers, and the newest log entry and revision that they were sent."""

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
    """Who on this node is subscribed to which session, and how far each has got."""

    def __init__(self, committer: Committer, tasks: TaskGroup) -> None:
        self._database = committer.database
        self._pacer = committer.pacer
        self._tasks = tasks
        self._topics: dict[str, _Topic] = {}
        self._subscribers: dict[Remote, _Subscriber] = {}

    def add(self, remote: Remote, record: SessionRecord, after_seq: int | None) -> None:
        """Subscribing again replaces the earlier subscription."""
        session_id = record.session.id
        is_new = remote not in self._subscribers
        subscriber = self._subscribers.setdefault(remote, _Subscriber())
        held = len(subscriber.sessions) + (session_id not in subscriber.sessions)
        check_limit("this connection", held, LIMITS.subscriptions, "subscriptions")
        subscriber.sessions.add(session_id)
        topic = self._topics.setdefault(
            session_id, _Topic(record.last_seq, record.session.revision)
        )
        topic.subscriptions[remote] = _Subscription(remote, after_seq)
        remote.channel.send_latest(session_id, _snapshot_message(record.session))
        if after_seq is not None and after_seq < topic.last_seq:
            self._fall_behind(remote, session_id)
        if is_new:
            remote.when_gone(partial(self._remove_all, remote))

    def remove(self, remote: Remote, session_id: str) -> None:
        topic = self._topics.get(session_id)
        if topic and topic.subscriptions.pop(remote, None):
            self._subscribers[remote].sessions.remove(session_id)
            remote.channel.withdraw(session_id)
            if not topic.subscriptions:
                del self._topics[session_id]

    def end_without_access(self, session_id: str, session: Session | None) -> None:
        topic = self._topics.get(session_id)
        ended = Message(SUBSCRIPTION_ENDED, lambda: SubscriptionEnded(session_id))
        for remote in list(topic.subscriptions if topic else ()):
            if not (session and remote.identity and level_of(remote.identity, session)):
                self.remove(remote, session_id)
                remote.channel.send(ended)

    def send_snapshot(self, session: Session) -> None:
        topic = self._topics.get(session.id)
        if topic and topic.revision < session.revision:
            topic.revision = session.revision
            message = _snapshot_message(session)
            for remote in topic.subscriptions:
                remote.channel.send_latest(session.id, message)

    def last_seq(self, session_id: str) -> int | None:
        """Where the log ended when its subscribers were last told. None if it has none."""
        topic = self._topics.get(session_id)
        return topic.last_seq if topic else None

    def log_grew(self, rows: list[LogRow]) -> None:
        if rows and (session_id := rows[0].session_id) in self._topics:
            self.send_log(session_id, [row.body for row in rows], rows[-1].seq)

    def send_log(self, session_id: str, bodies: list[bytes], last_seq: int) -> None:
        """`bodies` are the next entries, though perhaps not all up to `last_seq`."""
        if not (topic := self._topics.get(session_id)):
            return
        before, topic.last_seq = topic.last_seq, last_seq
        fits = before + len(bodies) == last_seq and sum(map(len, bodies)) <= LIMITS.page_bytes
        message = _log_message(session_id, bodies)
        for remote, subscription in topic.subscriptions.items():
            if subscription.cursor is None:
                continue
            if fits and subscription.cursor == before and not remote.channel.behind:
                remote.channel.send(message)
                subscription.cursor = topic.last_seq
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
        while subscriber.lagging and (reader := remote.identity):
            await remote.channel.wait_until_caught_up()
            session_id = next(iter(subscriber.lagging))
            del subscriber.lagging[session_id]
            try:
                async with self._pacer.lane(reader.grantee, AGENT_SESSION_LOG.name):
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
        topic = self._topics.get(session_id)
        subscription = topic and topic.subscriptions.get(remote)
        if not topic or not subscription or subscription.cursor in (None, topic.last_seq):
            return False
        cursor = subscription.cursor or 0
        within = queries.LogRange(session_id, cursor, topic.last_seq + 1, LIMITS.page_length)
        page = await self._database.read(queries.log_page, within, _CATCH_UP_BYTES)
        # The subscription may have ended or been replaced during the read.
        if page and topic.subscriptions.get(remote) is subscription:
            remote.channel.send(_log_message(session_id, page))
            subscription.cursor = cursor + len(page)
        return True


def _snapshot_message(session: Session) -> Message[Snapshot]:
    return Message(AGENT_SESSION_QUEUE, lambda: views.snapshot(session))


def _log_message(session_id: str, bodies: list[bytes]) -> Message[LogAppended]:
    def params() -> LogAppended:
        entries: list[Any] = [Raw(body) for body in bodies]
        return LogAppended(session_id, entries)

    return Message(AGENT_SESSION_LOG, params)
