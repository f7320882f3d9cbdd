"""The bot that gives each session an ACP agent in the right folder."""

from functools import partial

import anyio

from turnkeeper_client import Bot, Turn, TurnFailed
from turnkeeper_harness import catalog
from turnkeeper_harness.checkup import Examiner
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.files import Files
from turnkeeper_harness.history import History
from turnkeeper_harness.kept import run_in_bash
from turnkeeper_harness.launcher import Secrets
from turnkeeper_harness.launchers import Launchers
from turnkeeper_harness.places import Places
from turnkeeper_harness.seat import Seat
from turnkeeper_harness.wakefulness import Wakefulness
from turnkeeper_protocol.checkup import Checkup
from turnkeeper_protocol.harness import (
    JobResult,
    JobStart,
    SessionConfigure,
    TurnInject,
    WorkspaceOffer,
)
from turnkeeper_protocol.queue import Attachment


class Harness(Bot):
    stops_by_itself = True

    def __init__(
        self, config: HarnessConfig, *, built_in: bool = False, secrets: Secrets | None = None
    ) -> None:
        self.agents = catalog.find_agents(config)
        self.places = Places(config, built_in=built_in)
        self.launchers = Launchers(config, self.places.scratch, secrets or Secrets())
        self._examiner = Examiner(config, self.agents, self.launchers, self.places.scratch)
        self._history = History()
        self._config = config
        self._files = Files(self.places.scratch)
        self._attached: dict[Turn, list[Attachment]] = {}
        # An injected prompt that still waits for the server as its turn ends is simply declined.
        self._readying: dict[Turn, anyio.CancelScope] = {}
        self._wakefulness = Wakefulness(self.start_soon, wanted=config.keep_awake)
        self._seats: dict[str, Seat] = {}
        self._turns: dict[str, Turn] = {}
        # Longest idle first. Each scope ends when its seat's agent is to be shut down.
        self._idle: dict[str, anyio.CancelScope] = {}
        super().__init__(
            catalog.offers(self.agents, config, self.launchers),
            capacity=config.capacity,
            workspaces=[
                WorkspaceOffer(name, each.path, each.permissions)
                for name, each in config.workspaces.items()
            ],
            users=() if built_in else config.users,
        )

    async def prepare(self, turn: Turn) -> None:
        start, session_id = turn.start, turn.start.agent_session_id
        if self._turns.setdefault(session_id, turn) is not turn:
            raise LaunchError("the session's previous turn is still ending")
        if idleness := self._idle.pop(session_id, None):
            idleness.cancel()
        if start.agent_preset not in self.agents:
            raise LaunchError(f"this harness no longer offers the agent {start.agent_preset!r}")
        seat = self._seats.setdefault(session_id, self._new_seat(session_id))
        spec = self.agents[start.agent_preset]
        launcher = self.launchers.for_agent(spec, await self.places.folder_for(start), start)
        self._attached[turn] = await self._files.fetch(turn, start.attachments)
        agent = await seat.prepare(start, spec, launcher)
        turn.can_inject = agent.takes_prompts_mid_turn and start.kind == "prompt"

    async def run(self, turn: Turn) -> str:
        seat = self._seats.get(turn.start.agent_session_id)
        if seat is None or seat.agent is None:
            return "cancelled"  # The session was deleted a moment ago.
        try:
            with self._wakefulness.held():
                files = self._attached[turn]
                return await seat.agent.play(turn, files, self._config.cancel_seconds)
        finally:
            if readying := self._readying.get(turn):
                readying.cancel()

    async def inject(self, turn: Turn, prompt: TurnInject) -> bool:
        self._readying[turn] = readying = anyio.CancelScope()
        try:
            with readying:
                files = await self._files.fetch(turn, prompt.attachments)
                # So that in the log it follows all that the agent said before.
                await turn.flush()
        except (TurnFailed, OSError):
            return False
        finally:
            self._readying.pop(turn, None)
        if readying.cancel_called:
            return False
        session_id = turn.start.agent_session_id
        seat = self._seats.get(session_id) if self._turns.get(session_id) is turn else None
        return bool(seat and seat.agent and await seat.agent.inject(prompt.prompt, files))

    def release(self, turn: Turn) -> None:
        self._attached.pop(turn, None)
        session_id = turn.start.agent_session_id
        if self._turns.get(session_id) is not turn:
            return
        del self._turns[session_id]
        if seat := self._seats.get(session_id):
            self._idle[session_id] = idleness = anyio.CancelScope()
            self.start_soon(partial(self._vacate_when_idle, seat, idleness))
        if len(self._idle) > self._config.capacity:
            self._idle.pop(next(iter(self._idle))).cancel()

    async def configure(self, change: SessionConfigure) -> None:
        session_id = change.agent_session_id
        seat = self._seats.get(session_id) or self._new_seat(session_id)
        await seat.configure(change, self.agents.get(change.agent_preset or ""))

    async def check_agents(self) -> Checkup:
        return await self._examiner.check_up()

    async def close_session(self, session_id: str) -> None:
        if seat := self._seats.pop(session_id, None):
            await seat.vacate()
        self._history.forget(session_id)
        await self.places.remove_scratch(session_id)
        await self._files.remove(session_id)

    async def run_job(self, job: JobStart) -> JobResult:
        with self._wakefulness.held():
            launcher = self.launchers.for_job(job, await self.places.folder_for(job))
            if job.kind == "worktree":
                return await self.places.make_worktree(job, launcher)
            return await run_in_bash(launcher, job.command or "false")

    async def _vacate_when_idle(self, seat: Seat, idleness: anyio.CancelScope) -> None:
        session_id = seat.session_id
        with idleness:
            if agent := seat.agent:
                # One that can't resume would lose its context, so it stays while there is room.
                with anyio.move_on_after(
                    self._config.idle_seconds if agent.resume_method else None
                ):
                    await agent.ended.wait()
        if self._idle.get(session_id) is idleness:
            del self._idle[session_id]
        if not self._is_wanted(session_id):
            await seat.vacate()
        # A turn may have come while the agent was being shut down.
        if not self._is_wanted(session_id):
            self._seats.pop(session_id, None)

    def _new_seat(self, session_id: str) -> Seat:
        return Seat(self, self._config, session_id, self._history)

    def _is_wanted(self, session_id: str) -> bool:
        return session_id in self._turns or session_id in self._idle
