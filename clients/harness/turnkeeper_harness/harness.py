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
from turnkeeper_harness.agents.traits import AgentSpec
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
from turnkeeper_harness.processes.launcher import Launcher, Secrets
from turnkeeper_harness.sessions.agent_pool import AgentPool
from turnkeeper_harness.sessions.attachments import AttachmentFiles
from turnkeeper_harness.sessions.workspaces import Workspaces
from turnkeeper_harness.worktrees.confined_work import confined_work
from turnkeeper_harness.worktrees.service import Worktrees
from turnkeeper_protocol import methods
from turnkeeper_protocol.changes import Diff
from turnkeeper_protocol.checkup import Checkup
from turnkeeper_protocol.harness import (
    Ability,
    AgentPrepare,
    AgentSetup,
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
    """Takes turns, jobs and hints from the server."""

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
        self._pool = AgentPool(self, config)
        self._config = config
        self._files = AttachmentFiles(self.workspaces.scratch)
        self._attached: dict[Turn, list[Attachment]] = {}
        # An injected prompt waits while the turn's own is held up by a checkpoint.
        self._prompted: dict[Turn, anyio.Event] = {}
        # An injected prompt that still waits for the server as its turn ends is simply declined.
        self._preparing_injection: dict[Turn, anyio.CancelScope] = {}
        self._sleep_inhibitor = SleepInhibitor(self.start_soon, wanted=config.keep_awake)
        can: list[Ability] = [*(_WITH_GIT if self.checkpoints else ("check",)), "mcp", "prune"]
        if config.start_early:
            can.append("prepare")
        super().__init__(
            catalog.offers(self.agents, config, self.launchers),
            capacity=config.capacity,
            workspaces=[each.offer(name) for name, each in config.workspaces.items()],
            users=() if built_in else config.users,
            can=can,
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

    async def prepare_agent(self, hint: AgentPrepare) -> None:
        await self._pool.start_early(hint, partial(self._find_launcher, hint))

    async def prepare(self, turn: Turn) -> None:
        start, session = turn.start, self._pool.take(turn)
        spec, launcher = await self._find_launcher(start)
        # This changes the repository, so an early start leaves it to the turn.
        if start.worktree and start.resume_id and not session.is_in_use:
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

    async def _find_launcher(self, setup: AgentSetup) -> tuple[AgentSpec, Launcher]:
        if not (spec := self.agents.get(setup.agent_preset)):
            raise LaunchError(f"this harness no longer offers the agent {setup.agent_preset!r}")
        launcher = self.launchers.for_agent(spec, await self.workspaces.folder_for(setup), setup)
        if self.checkpoints and self._pool.session(setup.agent_session_id).agent is None:
            self.start_soon(partial(self.checkpoints.warm_up, launcher.folder))
        return spec, launcher

    async def run(self, turn: Turn) -> str:
        session = self._pool.session_running(turn)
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
        session = self._pool.session_running(turn)
        return bool(session and session.agent and await session.agent.inject(prompt.prompt, files))

    def release(self, turn: Turn) -> None:
        self._attached.pop(turn, None)
        self._prompted.pop(turn, None)
        self._pool.release(turn)

    async def configure(self, change: SessionConfigure) -> None:
        session = self._pool.session(change.agent_session_id)
        await session.configure(change, self.agents.get(change.agent_preset or ""))

    async def check_agents(self) -> Checkup:
        git = self.checkpoints.git_version if self.checkpoints else None
        return replace(await self._checker.check_up(), git=git, why_no_changes=self._why_no_changes)

    async def close_session(self, session_id: str) -> None:
        await self._pool.close(session_id)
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
        await self._pool.session(session_id).stop_agent()
