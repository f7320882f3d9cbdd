"""Runs a task's check on a merge commit, in a temporary worktree."""

from dataclasses import dataclass, replace
from pathlib import Path

import anyio

from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.checks.project_copy import holds_dependencies
from turnkeeper_harness.checks.protection import Originals, Protection
from turnkeeper_harness.checks.second_check import run_second_check
from turnkeeper_harness.git.diffs import spelled
from turnkeeper_harness.processes.supervised import run_in_bash
from turnkeeper_harness.worktrees.errors import Refusal
from turnkeeper_harness.worktrees.preparing import (
    add_worktree,
    command_in,
    remove_worktree,
    run_setup,
)
from turnkeeper_harness.worktrees.private_git import synchronize
from turnkeeper_harness.worktrees.protected_versions import protected_versions
from turnkeeper_harness.worktrees.repository import Repository
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import Check


@dataclass
class MergeCheck:
    """What a merge must pass. `top` is where its worktree goes, which the journal removes.

    `work` is the top of the worktree that the agent worked in.
    """

    check: Check
    setup: str | None
    repository: Repository
    top: Path
    work: Path
    private: PrivateFolder

    async def run(self, old: str, new: str) -> JobResult:
        """Return the check's result if `new` passes, and refuse if not.

        `old` is the target, with the work of the tasks that this one came after.
        """
        repository, top = self.repository, self.top
        launcher = replace(repository.launcher, folder=top / repository.prefix)
        await remove_worktree(repository, top)
        await add_worktree(repository, top, new)
        # Before any of the work's own code has run, which could change these files again.
        originals = await self._protected_originals(launcher.folder, old, new)
        if (prepared := await run_setup(repository, top, self.setup)).exit_code:
            raise Refusal("check_failed", "`setup` fails on the merged work", ran=prepared)
        await synchronize(launcher, None)
        command = await command_in(repository, top, self.check.command)
        if (result := await run_in_bash(launcher, command)).exit_code:
            message = "the check fails on the merged work"
            if lacking := await anyio.to_thread.run_sync(self._lacking_dependencies):
                message += (
                    f", in a new worktree that lacks the agent's {lacking}. "
                    "If the check needs that, have the workspace's `setup` command make it"
                )
            raise Refusal("check_failed", message, ran=result)
        if originals:
            second = await run_second_check(launcher, command, originals, self.private)
            if second.exit_code:
                message = "the check fails with the protected files as the target has them"
                ran = JobResult(second.exit_code, second.output)
                raise Refusal("check_failed", message, originals, ran)
        return result

    def _lacking_dependencies(self) -> str | None:
        """A folder such as `node_modules` that the agent has installed, and `setup` hasn't."""
        inside = Path(self.repository.prefix)
        for directory in (inside, *inside.parents):
            for each in sorted((self.work / directory).glob("*")):
                if holds_dependencies(each) and not (self.top / directory / each.name).exists():
                    return spelled(self.repository.from_workspace(str(directory / each.name)))
        return None

    async def _protected_originals(self, folder: Path, old: str, new: str) -> Originals:
        """The target's version of each protected file that the merge changes."""
        protection = Protection(self.check.command, self.check.protect, folder)
        originals, others = await protected_versions(self.repository, protection, old, new)
        return await anyio.to_thread.run_sync(protection.to_restore, originals, others)
