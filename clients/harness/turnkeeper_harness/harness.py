"""The bot that gives each session an ACP agent in the right folder."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial
from ssl import SSLContext
from typing import NoReturn

import anyio
from msgspec.structs import replace

from turnkeeper_client import Bot, Turn, TurnFailed
from turnkeeper_harness.acp.agent import Agent
from turnkeeper_harness.agents import catalog
from turnkeeper_harness.agents.launcher_factory import LauncherFactory
from turnkeeper_harness.changes.checkpoints import Checkpoints
from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.checks.checker import run_check
from turnkeeper_harness.checkup import AgentChecker
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.disk import Disk
from turnkeeper_harness.errors import GitError, LaunchError
from turnkeeper_harness.folder_locks import FolderLocks
from turnkeeper_harness.git.runner import Git
from turnkeeper_harness.keep_awake import SleepInhibitor
from turnkeeper_harness.processes.launcher import Secrets
from turnkeeper_harness.sessions.agent_session import AgentSession
from turnkeeper_harness.sessions.attachments import AttachmentFiles
from turnkeeper_harness.sessions.failed_resumes import FailedResumes
from turnkeeper_harness.sessions.workspaces import Workspaces
from turnkeeper_harness.worktrees.confined_work import confined_work
from turnkeeper_harness.worktrees.service import Worktrees
from turnkeeper_protocol import methods
from turnkeeper_protocol.changes import Diff
from turnkeeper_protocol.checkup import Checkup
from turnkeeper_protocol.harness import (
    Ability,
    JobResult,
    JobStart,
    SessionConfigure,
    TurnInject,
)
from turnkeeper_protocol.jobs import (
    CheckJob,
    DiffRead,
    RepositoryCheck,
    RepositoryChecked,
    UndoJob,
    WorktreeJob,
)
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.queue import Attachment
from turnkeeper_protocol.sandbox_notices import sandbox_notice

_WITH_GIT: tuple[Ability, ...] = ("check", "worktree", "changes", "protect", "land")


class Harness(Bot):
    """Takes turns and jobs from the server, and shuts down agents that have been idle."""

    stops_by_itself = True

    def __init__(
        self, config: HarnessConfig, *, built_in: bool = False, secrets: Secrets | None = None
    ) -> None:
        self.agents = catalog.find_agents(config)
        self.workspaces = Workspaces(config, built_in=built_in)
        self.private = PrivateFolder(self.workspaces.scratch)
        secrets = (secrets or Secrets()).including(self.private.to_hide)
        self.launchers = LauncherFactory(config, self.workspaces.scratch, secrets)
        self._checker = AgentChecker(config, self.agents, self.launchers, self.workspaces.scratch)
        self._locks = FolderLocks()
        self.checkpoints: Checkpoints | None = None
        self._why_no_changes = None
        try:
            own = partial(secrets.paths_and, self.workspaces.scratch)
            cap = config.checkpoint_megabytes * MIB
            self.checkpoints = Checkpoints(Git(), self.private, self._locks, own, cap)
        except GitError as error:
            self._why_no_changes = str(error)
        self.worktrees = Worktrees(
            config, self.workspaces, self.launchers, self._locks, self.private, self._leave_worktree
        )
        self._disk = Disk(self.workspaces, self.worktrees, self.private)
        self._failed_resumes = FailedResumes()
        self._config = config
        self._files = AttachmentFiles(self.workspaces.scratch)
        self._attached: dict[Turn, list[Attachment]] = {}
        # An injected prompt waits while the turn's own is held up by a checkpoint.
        self._prompted: dict[Turn, anyio.Event] = {}
        # An injected prompt that still waits for the server as its turn ends is simply declined.
        self._preparing_injection: dict[Turn, anyio.CancelScope] = {}
        self._sleep_inhibitor = SleepInhibitor(self.start_soon, wanted=config.keep_awake)
        self._sessions: dict[str, AgentSession] = {}
        self._turns: dict[str, Turn] = {}
        # Longest idle first. Each scope ends when its session's agent is to be shut down.
        self._idle: dict[str, anyio.CancelScope] = {}
        super().__init__(
            catalog.offers(self.agents, config, self.launchers),
            capacity=config.capacity,
            workspaces=[each.offer(name) for name, each in config.workspaces.items()],
            users=() if built_in else config.users,
            can=(*(_WITH_GIT if self.checkpoints else ("check",)), "mcp", "prune"),
        )

    async def serve(
        self,
        url: str,
        token: str,
        on_ready: Callable[[], object] = lambda: None,
        tls: SSLContext | None = None,
    ) -> NoReturn:
        with closing(self.checkpoints) if self.checkpoints else nullcontext():
            await super().serve(url, token, on_ready, tls)

    async def recover(self) -> None:
        if self.checkpoints:
            send = partial(self.link.call, methods.TURN_CHANGES)
            self.start_soon(partial(self.checkpoints.maintain, send))
        await self.worktrees.recover()

    async def prepare(self, turn: Turn) -> None:
        start, session_id = turn.start, turn.start.agent_session_id
        if self._turns.setdefault(session_id, turn) is not turn:
            raise LaunchError("the session's previous turn is still ending")
        if idle_scope := self._idle.pop(session_id, None):
            idle_scope.cancel()
        if start.agent_preset not in self.agents:
            raise LaunchError(f"this harness no longer offers the agent {start.agent_preset!r}")
        session = self._sessions.setdefault(session_id, self._new_session(session_id))
        spec = self.agents[start.agent_preset]
        launcher = self.launchers.for_agent(spec, await self.workspaces.folder_for(start), start)
        if self.checkpoints and session.agent is None:
            self.start_soon(partial(self.checkpoints.warm_up, launcher.folder))
        if start.worktree and start.resume_id and not (session.agent and session.agent.alive):
            await self.worktrees.unlock(launcher, start.worktree.branch)
        try:
            self._attached[turn] = await self._files.fetch(turn, start.attachments)
            agent = await session.prepare(start, spec, launcher)
        except TurnFailed:
            if self.checkpoints:
                self.checkpoints.skip(turn)
            raise
        self._prompted[turn] = anyio.Event()
        turn.can_inject = agent.takes_prompts_mid_turn and start.kind == "prompt"

    async def run(self, turn: Turn) -> str:
        session = self._sessions.get(turn.start.agent_session_id)
        if session is None or session.agent is None:
            self._prompted.pop(turn).set()
            return "cancelled"  # The session was deleted a moment ago.
        agent, checkpoints = session.agent, self.checkpoints
        launcher, worktree = agent.launch.launcher, turn.start.worktree
        with self._sleep_inhibitor.held():
            async with checkpoints.around(turn, launcher.folder) if checkpoints else nullcontext():
                async with confined_work(launcher, worktree.branch if worktree else None) as kept:
                    stop_reason = await self._give_to_agent(turn, agent)
                for notice in kept:
                    await turn.update(sandbox_notice(notice))
                return stop_reason

    async def _give_to_agent(self, turn: Turn, agent: Agent) -> str:
        try:
            self._prompted.pop(turn).set()
            if turn.cancelled.is_set():
                return "cancelled"
            return await agent.run_turn(turn, self._attached[turn], self._config)
        finally:
            if preparing := self._preparing_injection.get(turn):
                preparing.cancel()

    async def inject(self, turn: Turn, prompt: TurnInject) -> bool:
        self._preparing_injection[turn] = preparing = anyio.CancelScope()
        try:
            with preparing:
                if prompted := self._prompted.get(turn):
                    await prompted.wait()
                files = await self._files.fetch(turn, prompt.attachments)
                # So that in the log it follows all that the agent said before.
                await turn.flush()
        except (TurnFailed, OSError):
            return False
        finally:
            self._preparing_injection.pop(turn, None)
        if preparing.cancel_called:
            return False
        session_id = turn.start.agent_session_id
        session = self._sessions.get(session_id) if self._turns.get(session_id) is turn else None
        return bool(session and session.agent and await session.agent.inject(prompt.prompt, files))

    def release(self, turn: Turn) -> None:
        self._attached.pop(turn, None)
        self._prompted.pop(turn, None)
        session_id = turn.start.agent_session_id
        if self._turns.get(session_id) is not turn:
            return
        del self._turns[session_id]
        if session := self._sessions.get(session_id):
            self._idle[session_id] = idle_scope = anyio.CancelScope()
            self.start_soon(partial(self._stop_agent_when_idle, session, idle_scope))
        if len(self._idle) > self._config.capacity:
            self._idle.pop(next(iter(self._idle))).cancel()

    async def configure(self, change: SessionConfigure) -> None:
        session_id = change.agent_session_id
        session = self._sessions.get(session_id) or self._new_session(session_id)
        await session.configure(change, self.agents.get(change.agent_preset or ""))

    async def check_agents(self) -> Checkup:
        git = self.checkpoints.git_version if self.checkpoints else None
        return replace(await self._checker.check_up(), git=git, why_no_changes=self._why_no_changes)

    async def close_session(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            await session.stop_agent()
        self._failed_resumes.forget(session_id)
        await self.workspaces.remove_scratch(session_id)
        await self._files.remove(session_id)
        if self.checkpoints:
            await self.checkpoints.forget(session_id)
        await self._disk.note_deletion(session_id)

    async def run_job(self, job: JobStart) -> JobResult:
        with self._sleep_inhibitor.held():
            if isinstance(job, CheckJob):
                return await self._check(job)
            if isinstance(job, UndoJob):
                find_folder = partial(self.workspaces.folder_for, job)
                return await self._require_checkpoints().undo(job, find_folder)
            result = await self.worktrees.run_job(job)
            if isinstance(job, WorktreeJob) and result.worktree and self.checkpoints:
                await self.checkpoints.restart_total(job.agent_session_id)
                await self._disk.note_worktree(job, result)
            return result

    async def read_diff(self, wanted: DiffRead) -> Diff:
        if wanted.worktree and not wanted.action_id:
            return await self.worktrees.read_diff(wanted)
        return await self._require_checkpoints().read_diff(wanted)

    async def check_repository(self, wanted: RepositoryCheck) -> RepositoryChecked:
        return await self.worktrees.check_repository(wanted)

    def _answer_requests(self) -> None:
        super()._answer_requests()
        self._answer_with(methods.DISK_MEASURE, self._disk.measure)
        self._answer_with(methods.FOLDER_INSPECT, self._disk.inspect)
        self._answer_with(methods.WORKTREE_REMOVE, self._disk.remove_left_worktree)

    async def _check(self, job: CheckJob) -> JobResult:
        launcher = self.launchers.for_job(job, await self.workspaces.folder_for(job))
        prepare = partial(self.worktrees.prepare_check, job) if job.worktree else None
        async with (
            self._locks.hold(launcher.folder, exclusive=False),
            confined_work(launcher, job.worktree.branch if job.worktree else None),
        ):
            return await run_check(job, launcher, self.checkpoints, prepare)

    def _require_checkpoints(self) -> Checkpoints:
        if self.checkpoints is None:
            raise GitError(self._why_no_changes)
        return self.checkpoints

    async def _leave_worktree(self, session_id: str) -> None:
        """Its folder is about to go, and a later turn gets a new one at the same path."""
        if session := self._sessions.get(session_id):
            await session.stop_agent()

    async def _stop_agent_when_idle(
        self, session: AgentSession, idle_scope: anyio.CancelScope
    ) -> None:
        session_id = session.session_id
        with idle_scope:
            if agent := session.agent:
                # One that can't resume would lose its context, so it stays while there is room.
                with anyio.move_on_after(
                    self._config.idle_seconds if agent.resume_method else None
                ):
                    await agent.ended.wait()
        if self._idle.get(session_id) is idle_scope:
            del self._idle[session_id]
        if not self._is_wanted(session_id):
            await session.stop_agent()
        # A turn may have come while the agent was being shut down.
        if not self._is_wanted(session_id):
            self._sessions.pop(session_id, None)

    def _new_session(self, session_id: str) -> AgentSession:
        return AgentSession(self, self._config, session_id, self._failed_resumes)

    def _is_wanted(self, session_id: str) -> bool:
        return session_id in self._turns or session_id in self._idle
