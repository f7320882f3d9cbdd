"""The sessions whose agents are up, and when each is shut down."""

from functools import partial
from typing import NamedTuple

import anyio

from turnkeeper_client import Bot, Turn
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.sessions.agent_session import AgentSession, FindLauncher
from turnkeeper_harness.sessions.early_start import EarlyStart
from turnkeeper_harness.sessions.failed_resumes import FailedResumes
from turnkeeper_protocol.harness import AgentPrepare


class _Idle(NamedTuple):
    """The scope ends when the agent is to be shut down."""

    scope: anyio.CancelScope
    # Whose hint started the agent, if it has had no turn since.
    started_for: str | None


class AgentPool:
    """It keeps up to `capacity` idle agents beside those that have a turn.

    An agent that is started early takes only room that is free, and is the first to lose it.
    """

    def __init__(self, bot: Bot, config: HarnessConfig) -> None:
        self._bot = bot
        self._config = config
        self._failed_resumes = FailedResumes()
        self._sessions: dict[str, AgentSession] = {}
        self._turns: dict[str, Turn] = {}
        # Longest idle first.
        self._idle: dict[str, _Idle] = {}

    def session(self, session_id: str) -> AgentSession:
        """A new one is not kept."""
        return self._sessions.get(session_id) or AgentSession(
            self._bot, self._config, session_id, self._failed_resumes
        )

    def session_running(self, turn: Turn) -> AgentSession | None:
        session_id = turn.start.agent_session_id
        return self._sessions.get(session_id) if self._turns.get(session_id) is turn else None

    def take(self, turn: Turn) -> AgentSession:
        session_id = turn.start.agent_session_id
        if self._turns.setdefault(session_id, turn) is not turn:
            raise LaunchError("the session's previous turn is still ending")
        self._end_idleness(session_id)
        return self._sessions.setdefault(session_id, self.session(session_id))

    def release(self, turn: Turn) -> None:
        session_id = turn.start.agent_session_id
        if self._turns.get(session_id) is not turn:
            return
        del self._turns[session_id]
        if session := self._sessions.get(session_id):
            self._begin_idleness(session)
        if len(self._idle) > self._config.capacity:
            # Of those that are alike, `min` gives the first.
            self._end_idleness(min(self._idle, key=lambda each: not self._idle[each].started_for))

    async def start_early(self, hint: AgentPrepare, find_launcher: FindLauncher) -> None:
        """A person has one such agent at a time, so that nobody's hints take all the room."""
        session_id, person = hint.agent_session_id, hint.actor_user_id
        if session_id in self._sessions:
            return
        for theirs in [key for key, idle in self._idle.items() if idle.started_for == person]:
            self._end_idleness(theirs)
        if len(self._turns) + len(self._idle) < self._config.capacity:
            session = self._sessions[session_id] = self.session(session_id)
            self._begin_idleness(session, started_for=person)
            await session.start_early(EarlyStart(hint), find_launcher)

    async def close(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            await session.stop_agent()
        self._failed_resumes.forget(session_id)

    def _begin_idleness(self, session: AgentSession, started_for: str | None = None) -> None:
        idle = self._idle[session.session_id] = _Idle(anyio.CancelScope(), started_for)
        self._bot.start_soon(partial(self._stop_agent_when_idle, session, idle))

    def _end_idleness(self, session_id: str) -> None:
        """Its agent is then shut down, unless it has a turn."""
        if idle := self._idle.pop(session_id, None):
            idle.scope.cancel()

    async def _stop_agent_when_idle(self, session: AgentSession, idle: _Idle) -> None:
        session_id = session.session_id
        with idle.scope:
            if early := session.early_start:
                await early.settled.wait()
            if agent := session.agent:
                # One that can't resume would lose its context, so it stays while there is room.
                may_go = early or agent.resume_method
                with anyio.move_on_after(self._config.idle_seconds if may_go else None):
                    await agent.ended.wait()
        if self._idle.get(session_id) is idle:
            del self._idle[session_id]
        if not self._is_wanted(session_id):
            await session.stop_agent()
        # A turn may have come while the agent was being shut down.
        if not self._is_wanted(session_id):
            self._sessions.pop(session_id, None)

    def _is_wanted(self, session_id: str) -> bool:
        return session_id in self._turns or session_id in self._idle
