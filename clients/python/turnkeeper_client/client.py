"""`connect`, and the client that it gives."""

import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from ssl import SSLContext
from typing import TypeVar

import anyio

from turnkeeper_client.background import alongside
from turnkeeper_client.errors import Unreachable
from turnkeeper_client.link import Link
from turnkeeper_client.peer import Peer
from turnkeeper_client.session import Session
from turnkeeper_client.session_list import SessionWatch, all_sessions
from turnkeeper_client.subscriptions import Subscriptions
from turnkeeper_protocol import methods
from turnkeeper_protocol.access import Principal
from turnkeeper_protocol.actions import Then
from turnkeeper_protocol.changes import Isolation
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.quotas import AgentQuota
from turnkeeper_protocol.sessions import SessionCreate, SessionInfo, SessionList
from turnkeeper_protocol.wire import NoParams

P = TypeVar("P")
R = TypeVar("R")


@asynccontextmanager
async def connect(
    url: str, token: str, *, patience: float | None = None, tls: SSLContext | None = None
) -> AsyncIterator["Client"]:
    """Connect now, or raise. Later outages are ridden out for `patience` seconds, or for ever.

    `tls` says which certificates to trust, in place of the system's.
    """
    link = Link(url, token, patience, tls)
    async with alongside(link.run(wait_for_server=False)):
        await link.ready()
        yield Client(link)


class Client:
    """A signed-in connection, with the calls that aren't about one session."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._subscriptions = Subscriptions(link)
        self._watches: list[SessionWatch] = []
        link.handlers[methods.SESSION_STATE.name] = self._on_session_state

    @property
    def url(self) -> str:
        return self._link.url

    @property
    def principal(self) -> Principal:
        assert self._link.welcome, "`connect` waits for it"
        return self._link.welcome.principal

    @property
    def built_in_harness(self) -> str | None:
        """The one on the node that this client reached, if it has one."""
        return self._link.welcome.built_in_harness if self._link.welcome else None

    async def call(self, method: methods.Method[P, R], params: P, id: str | None = None) -> R:
        """Make any call of the method table. A change happens once, under `id` or a new UUID."""
        return await self._link.call(method, params, id)

    @asynccontextmanager
    async def within_outage(self, seconds: float) -> AsyncIterator[None]:
        """End the block with `Unreachable` once the server has been away from it for that long."""

        def follow() -> None:
            ends = min(scope.deadline, anyio.current_time() + seconds)
            scope.deadline = math.inf if self._link.peer else ends

        with anyio.CancelScope() as scope:
            follow()
            self._link.observers.add(follow)
            try:
                yield
            finally:
                self._link.observers.remove(follow)
        if scope.cancelled_caught:
            raise Unreachable(f"{self.url} has been out of reach for {seconds:g} s")

    def session(self, session_id: str) -> Session:
        return Session(self._link, self._subscriptions, session_id)

    async def create_session(
        self,
        agent: str | None = None,
        *,
        workspace: str | None = None,
        harness: str | None = None,
        title: str | None = None,
        permissions: Permissions | None = None,
        on_failure: Then = "pause",
        isolation: Isolation = "none",
        base: str | None = None,
    ) -> Session:
        wanted = SessionCreate(agent, workspace, harness, title, permissions, on_failure)
        wanted.isolation, wanted.base = isolation, base
        return self.session((await self.call(methods.SESSION_CREATE, wanted)).agent_session_id)

    def sessions(self, only: SessionList | None = None) -> AsyncIterator[SessionInfo]:
        """Newest first, through all pages."""
        return all_sessions(self._link, only or SessionList())

    async def quotas(self) -> list[AgentQuota]:
        """Of the agents that have reported a quota, or are at a usage limit."""
        return (await self.call(methods.QUOTA_LIST, NoParams())).agents

    @contextmanager
    def watch_sessions(self) -> Iterator[SessionWatch]:
        watch = SessionWatch(self._link)
        self._watches.append(watch)
        self._link.observers.add(watch.on_connection_change)
        try:
            yield watch
        finally:
            self._watches.remove(watch)
            self._link.observers.remove(watch.on_connection_change)

    def _on_session_state(self, _: Peer, message: Envelope) -> None:
        state = methods.SESSION_STATE.decode_params(message.params)
        for watch in self._watches:
            watch.take(state)
