"""The list of sessions, once or live."""

import asyncio
from collections.abc import AsyncIterator
from typing import Self

from msgspec.structs import replace

from turnkeeper_client.link import Link
from turnkeeper_protocol import methods
from turnkeeper_protocol.sessions import SessionInfo, SessionList, SessionState
from turnkeeper_protocol.wire import NoParams


async def all_sessions(link: Link, only: SessionList) -> AsyncIterator[SessionInfo]:
    while True:
        page = await link.call(methods.SESSION_LIST, only)
        for session in page.sessions:
            yield session
        if page.next_cursor is None:
            return
        only = replace(only, cursor=page.next_cursor)


class SessionWatch:
    """Yields every session, then each change. A slow reader gets only a session's newest state."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._known: set[str] = set()
        self._unread: dict[str, SessionState] = {}
        self._stale = True
        self._changed = asyncio.Event()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionState:
        while self._stale or not self._unread:
            if self._stale:
                await self._list_again()
            else:
                self._changed.clear()
                await self._changed.wait()
        state = self._unread.pop(next(iter(self._unread)))
        (self._known.add if state.session else self._known.discard)(state.agent_session_id)
        return state

    def take(self, state: SessionState) -> None:
        self._unread[state.agent_session_id] = state
        self._changed.set()

    def on_connection_change(self) -> None:
        self._stale = True
        self._changed.set()

    async def _list_again(self) -> None:
        peer = await self._link.ready()
        self._unread.clear()
        await self._link.call(methods.SESSION_WATCH, NoParams())
        states = {session_id: SessionState(session_id) for session_id in self._known}
        async for session in all_sessions(self._link, SessionList()):
            states[session.agent_session_id] = SessionState(session.agent_session_id, session)
        # What was announced meanwhile is followed by anything newer, so it wins over the list.
        self._unread = states | self._unread
        self._stale = self._link.peer is not peer
