"""Runs a task's check on a merge commit, in a temporary worktree."""

from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_ISDIR

import anyio

from turnkeeper_harness.changes import files as contents
from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.checks.protection import Originals, Protection
from turnkeeper_harness.checks.second_check import run_second_check
from turnkeeper_harness.processes.supervised import run_in_bash
from turnkeeper_harness.worktrees.errors import Refusal
from turnkeeper_harness.worktrees.preparing import add_worktree, remove_worktree, run_setup
from turnkeeper_harness.worktrees.repository import ABSENT, SUBMODULE, Repository
from turnkeeper_harness.worktrees.sandboxed import nul_ended
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import Check


@dataclass
class MergeCheck:
    """What a merge must pass. `top` is where its worktree goes, which the journal removes."""

    check: Check
    setup: str | None
    repository: Repository
    top: Path
    private: PrivateFolder

    async def run(self, old: str, new: str) -> JobResult:
        """Return the check's result if `new` passes, and refuse if not. `old` is the target."""
        repository, top, command = self.repository, self.top, self.check.command
        launcher = replace(repository.worker.launcher, folder=top / repository.prefix)
        await remove_worktree(repository, top)
        await add_worktree(repository, top, new)
        # Before any of the work's own code has run, which could change these files again.
        originals = await self._protected_originals(launcher.folder, old, new)
        if (prepared := await run_setup(repository, top, self.setup)).exit_code:
            raise Refusal("check_failed", "`setup` fails on the merged work", ran=prepared)
        if (result := await run_in_bash(launcher, command)).exit_code:
            raise Refusal("check_failed", "the check fails on the merged work", ran=result)
        if originals:
            second = await run_second_check(launcher, command, originals, self.private)
            if second.exit_code:
                message = "the check fails with the protected files as the target has them"
                ran = JobResult(second.exit_code, second.output)
                raise Refusal("check_failed", message, originals, ran)
        return result

    async def _protected_originals(self, folder: Path, old: str, new: str) -> Originals:
        """The target's version of each protected file that the merge changes."""
        repository, prefix = self.repository, self.repository.prefix
        protection = Protection(self.check.command, self.check.protect, folder)
        covered = {
            each.path.removeprefix(prefix): each
            for each in await repository.differences(old, new)
            if each.path.startswith(prefix)
            and SUBMODULE not in (each.old_mode, each.new_mode)
            and protection.covers(each.path.removeprefix(prefix))
        }
        if not covered:
            return {}
        # Checked out, since line ends and filters make a file differ from what git stores.
        temporary = Path(await repository.worker.call(files.temporary_folder))
        await repository.worker.call(files.make_folder, str(place := temporary / "files"))
        git = repository.git.at(place, repository.git_dir).using(GIT_INDEX_FILE=temporary / "index")
        await git.run("read-tree", "--no-sparse-checkout", old)
        there = (each.path for each in covered.values() if each.old_mode != ABSENT)
        await git.run("checkout-index", "-z", "--stdin", stdin=nul_ended(there))
        listed = await git.fields("ls-files", "-z")
        others = [each.removeprefix(prefix) for each in listed if each.startswith(prefix)]

        def read() -> Originals:
            originals = {path: contents.read(place, prefix + path) for path in covered}
            # A directory that a file has replaced is restored through the files in it.
            kept = {path: None if it and S_ISDIR(it.mode) else it for path, it in originals.items()}
            return protection.to_restore(kept, others)

        return await anyio.to_thread.run_sync(read)
