"""Where work is done: a workspace, a git worktree of one, or a scratch folder."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import anyio
import platformdirs

from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.processes.supervised import run_in_bash, run_to_the_end
from turnkeeper_protocol.harness import JobResult, JobStart, TurnStart
from turnkeeper_protocol.jobs import WorktreeJob
from turnkeeper_protocol.wire import as_uuid


class Workspaces:
    """Finds or makes the folder for a turn or a job.

    Only the built-in harness accepts any path that the server sends.
    """

    def __init__(self, config: HarnessConfig, *, built_in: bool) -> None:
        scratch = config.scratch or platformdirs.user_data_path("turnkeeper-scratch")
        self.scratch = Path(scratch).resolve()
        self._worktrees = self.scratch / "worktrees"
        self._config = config
        self._built_in = built_in
        # Two `git worktree add` in one repository can trip over each other's locks.
        self._git = anyio.Lock()

    async def folder_for(self, work: TurnStart | JobStart) -> Path:
        return await anyio.to_thread.run_sync(self._folder_for, work)

    async def remove_scratch(self, session_id: str) -> None:
        """A worktree is never removed: it may hold the only copy of a night's work."""
        if as_uuid(session_id):
            await anyio.to_thread.run_sync(shutil.rmtree, self.scratch / session_id, True)

    async def make_worktree(self, job: WorktreeJob, launcher: Launcher) -> JobResult:
        """On a new branch from the workspace's HEAD. The workspace may be part of a repository."""
        workspace, branch = launcher.folder, job.branch
        name = branch.rpartition("/")[2]
        if not name or name.startswith((".", "-")) or branch.startswith("-"):
            raise LaunchError(f"{branch!r} is no name for a branch")
        await anyio.Path(self.scratch).mkdir(mode=0o700, parents=True, exist_ok=True)
        inside = await anyio.run_process(
            ["git", "rev-parse", "--show-prefix"],
            cwd=workspace,
            env=launcher.environment,
            check=False,
        )
        if inside.returncode:
            return JobResult(inside.returncode, inside.stderr.decode(errors="replace"))
        top = self._worktrees / name
        async with self._git:
            # In the sandbox too, since it runs the repository's hooks.
            added = await run_to_the_end(
                launcher, ["git", "worktree", "add", "-b", branch, str(top), "HEAD"]
            )
        if added.exit_code:
            return added

        folder = top / os.fsdecode(inside.stdout).removesuffix("\n")
        await anyio.Path(folder).mkdir(parents=True, exist_ok=True)
        configured = self._config.workspaces.get(job.workspace or "")
        result = JobResult(0)
        if configured and configured.setup:
            result = await run_in_bash(replace(launcher, folder=folder), configured.setup)
        result.folder = str(folder)
        return result

    def _folder_for(self, work: TurnStart | JobStart) -> Path:
        if work.workspace is None:
            return self._scratch_folder(work.agent_session_id)
        configured = self._config.workspaces.get(work.workspace)
        given = work.workspace_path
        if (
            given
            and not self._built_in
            and not Path(given).resolve().is_relative_to(self._worktrees)
        ):
            raise LaunchError(f"{given} is not one of this harness's worktrees")
        if not (path := given or (configured and configured.path)):
            raise LaunchError(f"this harness no longer offers the workspace {work.workspace!r}")
        if not Path(path).is_dir():
            raise LaunchError(f"the folder of the workspace {work.workspace!r} is missing: {path}")
        return Path(path)

    def _scratch_folder(self, session_id: str) -> Path:
        if not as_uuid(session_id):
            raise LaunchError(f"a session id must be a UUID, unlike {session_id!r}")
        self.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.scratch / session_id).mkdir(exist_ok=True)
        return self.scratch / session_id
