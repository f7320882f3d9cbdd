"""Takes the jobs and requests that concern worktrees."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from turnkeeper_harness.agents.launcher_factory import LauncherFactory
from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.checks.checker import InWorktree
from turnkeeper_harness.checks.protection import Protection
from turnkeeper_harness.config import HarnessConfig, WorkspaceConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.folder_locks import FolderLocks
from turnkeeper_harness.git.diffs import spelled
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.sessions.workspaces import Workspaces
from turnkeeper_harness.worktrees import protected_versions, pruning, removal, views
from turnkeeper_harness.worktrees.committing import commit_work
from turnkeeper_harness.worktrees.discarding import discard
from turnkeeper_harness.worktrees.errors import FAULTS, Refusal
from turnkeeper_harness.worktrees.exactly_once import ExactlyOnce
from turnkeeper_harness.worktrees.journal import Journal
from turnkeeper_harness.worktrees.landing import Landing
from turnkeeper_harness.worktrees.merge_check import MergeCheck
from turnkeeper_harness.worktrees.preparing import command_in, included_files, run_setup
from turnkeeper_harness.worktrees.private_git import synchronize
from turnkeeper_harness.worktrees.publishing import publish
from turnkeeper_harness.worktrees.records import Decision, Records, WorktreeRecord
from turnkeeper_harness.worktrees.repository import Repository, open_repository
from turnkeeper_harness.worktrees.snapshot import take_snapshot
from turnkeeper_harness.worktrees.worktree import SessionWorktree, make_worktree, remove_locks
from turnkeeper_protocol.changes import Diff
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import (
    CommitJob,
    DiffRead,
    InFolder,
    LandJob,
    PruneJob,
    PublishJob,
    RepositoryCheck,
    RepositoryChecked,
    WorktreeJob,
)


class Worktrees:
    """`on_leaving` is called with a session's id as it leaves its worktree for good."""

    def __init__(
        self,
        config: HarnessConfig,
        workspaces: Workspaces,
        launchers: LauncherFactory,
        locks: FolderLocks,
        private: PrivateFolder,
        on_leaving: Callable[[str], Awaitable[None]],
    ) -> None:
        self._config = config
        self._workspaces = workspaces
        self._launchers = launchers
        self._locks = locks
        self._private = private
        self._stop_agent = on_leaving
        state = private.path / "worktrees"
        self._records = Records(state / "records", WorktreeRecord)
        self._once = ExactlyOnce(state, workspaces, self._worktree, on_leaving)

    async def run_job(self, job: WorktreeJob | CommitJob | Decision) -> JobResult:
        try:
            if isinstance(job, Decision):
                return await self._once.run(job, await self._workspaces.root_of(job), self._decide)
            await self._once.admit(job)
            return await (self._make(job) if isinstance(job, WorktreeJob) else self._commit(job))
        except Refusal as refusal:
            return refusal.result
        except FAULTS as error:
            return Refusal.of(error).result

    async def check_repository(self, wanted: RepositoryCheck) -> RepositoryChecked:
        place = InFolder(
            agent_session_id="", workspace=wanted.workspace, workspace_path=wanted.workspace_path
        )
        try:
            async with self._repository(place) as repository:
                await repository.start_of(wanted.base)
        except FAULTS as error:
            return RepositoryChecked(spelled(str(error)))
        return RepositoryChecked()

    async def read_diff(self, wanted: DiffRead) -> Diff:
        """All that would land, or that did land or was discarded."""
        async with self._worktree(wanted) as worktree:
            repository = worktree.repository
            if commit := wanted.landed or wanted.discarded:
                new = (await repository.start_of(commit)).commit
                old = f"{new}^" if wanted.landed else await worktree.base_of([new])
            else:
                snapshot = await take_snapshot(worktree)
                old, new = snapshot.base, snapshot.tree
            return await views.diff(repository, old, new, wanted.path)

    async def unlanded_work(self, place: InFolder) -> str | None:
        try:
            async with self._worktree(place) as worktree:
                work = await pruning.unlanded_work(worktree)
        except FAULTS as error:
            work = f"its worktree can't be looked at: {error}"
        return work and spelled(work)

    async def prepare_check(self, place: InFolder, protection: Protection) -> InWorktree:
        """If the repository can't tell, every change to a protected file counts."""
        prepared = InWorktree(protection.command, {})
        with suppress(*FAULTS):
            async with self._worktree(place) as worktree:
                prepared.command = await command_in(
                    worktree.repository, worktree.top, protection.command
                )
                if protection.is_on:
                    prepared.originals = await protected_versions.from_git(worktree, protection)
        return prepared

    async def unlock(self, launcher: Launcher, branch: str) -> None:
        """Before an agent is resumed, since the last one may have been killed with its git."""
        with suppress(*FAULTS):  # Git itself then tells the agent what is wrong.
            async with open_repository(launcher) as repository:
                # If the folder is no worktree any more, the locks may be a person's.
                if repository.git_dir == (await repository.git_dirs()).get(repository.top):
                    await remove_locks(repository, branch, repository.git_dir)

    async def recover(self) -> None:
        """Finish or take back every job that a harness was stopped in."""
        await self._once.recover()

    async def _make(self, job: WorktreeJob) -> JobResult:
        top = self._workspaces.new_worktree(job.branch)
        async with self._repository(job) as repository:
            await removal.expire_discarded(repository, self._workspaces.discarded)
            worktree = await make_worktree(repository, top, job, self._records)
            result = await run_setup(repository, top, self._settings(job).setup, worktree.branch)
        result.folder, result.worktree = str(worktree.folder), worktree.record.worktree
        return result

    async def _commit(self, job: CommitJob) -> JobResult:
        async with self._worktree(job) as worktree:
            await self._collect(job, worktree)
            commit, total = await commit_work(worktree, job.title)
        return JobResult(0, commit=commit, total_changes=total)

    async def _decide(
        self, job: Decision, worktree: SessionWorktree, journal: Journal
    ) -> JobResult:
        await self._collect(job, worktree)
        settings = self._settings(job)
        if isinstance(job, LandJob):
            check = None
            if job.check:
                repository, top = worktree.repository, journal.check_folder
                check = MergeCheck(
                    job.check, settings.setup, repository, top, worktree.top, self._private
                )
            return await Landing(job, worktree, journal, self._locks, check).run()
        if isinstance(job, PublishJob):
            return await publish(job, worktree, journal, settings.publish)
        if isinstance(job, PruneJob):
            return await pruning.prune(worktree, journal)
        return await discard(job, worktree, journal)

    async def _collect(self, job: InFolder, worktree: SessionWorktree) -> None:
        """End a confined agent, and take the commits of a turn that was cut off."""
        launcher = replace(worktree.repository.launcher, folder=worktree.top)
        if launcher.limits and await worktree.git():
            await self._stop_agent(job.agent_session_id)
            await worktree.unlock_branch()
            with suppress(*FAULTS):  # Its files hold the work in any case.
                await synchronize(launcher, worktree.branch)

    def _settings(self, job: InFolder) -> WorkspaceConfig:
        return self._config.workspaces.get(job.workspace or "") or WorkspaceConfig("")

    @asynccontextmanager
    async def _repository(
        self, place: InFolder, root: Path | None = None
    ) -> AsyncIterator[Repository]:
        launcher = self._launchers.for_job(place, root or await self._workspaces.root_of(place))
        async with open_repository(launcher) as repository:
            yield repository

    @asynccontextmanager
    async def _worktree(
        self, place: InFolder, root: Path | None = None
    ) -> AsyncIterator[SessionWorktree]:
        if not (place.worktree and place.workspace_path):
            raise LaunchError("this session has no worktree")
        top = self._workspaces.worktree_around(place.workspace_path)
        async with self._repository(place, root) as repository:
            if not (record := await self._records.get(top.name)):
                # An older version made it, or someone has cleared the harness's own folder.
                included = await included_files(repository) if place.worktree.base else []
                record = WorktreeRecord(place.worktree, included=included)
            yield SessionWorktree(repository, top, record, self._records)
