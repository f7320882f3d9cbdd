"""Calls that are waiting for an action to end, a question to close or an injection's answer."""

import asyncio
from typing import Any, Literal

from turnkeeper_server.api.identity import Identity
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import access

Subject = tuple[Literal["action", "question", "injection"], str]


class Waits:
    def __init__(self) -> None:
        self._sessions: dict[str, dict[asyncio.Future[Any], tuple[Subject, Identity]]] = {}

    def add(
        self, session_id: str, subject: Subject, caller: Identity, future: asyncio.Future[Any]
    ) -> None:
        def forget(_: object) -> None:
            del self._sessions[session_id][future]
            if not self._sessions[session_id]:
                del self._sessions[session_id]

        self._sessions.setdefault(session_id, {})[future] = subject, caller
        future.add_done_callback(forget)

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._sessions

    def subjects(self, session_id: str) -> set[Subject]:
        return {subject for subject, _ in self._sessions.get(session_id, {}).values()}

    def resolve(self, session_id: str, subject: Subject, result: object) -> None:
        for future, (awaited, _) in self._sessions.get(session_id, {}).items():
            if awaited == subject and not future.done():
                future.set_result(result)

    def end_without_access(self, session_id: str, session: Session | None) -> None:
        for future, (_, caller) in self._sessions.get(session_id, {}).items():
            if not future.done() and not (session and access.level_of(caller, session)):
                future.set_exception(access.unseen(session_id))
