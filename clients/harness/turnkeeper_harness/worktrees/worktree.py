"""One session's worktree, and how it is first made or made again."""

from dataclasses import dataclass
from pathlib import Path

import anyio
from msgspec.structs import replace

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.worktrees.earlier_work import merge_earlier_work
from turnkeeper_harness.worktrees.preparing import add_worktree, remove_worktree
from turnkeeper_harness.worktrees.records import Records, WorktreeRecord
from turnkeeper_harness.worktrees.repository import BRANCHES, Repository
from turnkeeper_harness.worktrees.sandboxed import Git
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_protocol.jobs import Worktree, WorktreeJob


@dataclass
class SessionWorktree:
    """Its folder may be gone, in which case its branch is all that there is."""

    repository: Repository
    top: Path
    record: WorktreeRecord
    records: Records[WorktreeRecord]

    @property
    def branch(self) -> str:
        return self.record.worktree.branch

    @property
    def ref(self) -> str:
        return BRANCHES + self.branch

    @property
    def folder(self) -> Path:
        """Where the agent works."""
        return self.top / self.repository.prefix

    async def git(self) -> Git | None:
        """None if the folder is gone, or is no longer a worktree of the repository."""
        git_dir = (await self.repository.git_dirs()).get(self.top)
        if git_dir and await anyio.Path(self.top).is_dir():
            return self.repository.git.at(self.top, git_dir)
        return None

    async def default_target(self) -> str | None:
        made = self.record.worktree
        # Older versions recorded neither a base nor a target.
        return made.target if made.base else (await self.repository.start_of(None)).branch

    async def base_of(self, commits: list[str], target: str | None = None) -> str:
        """What the work in those commits is compared with, so that the target's own is left out."""
        repository, base = self.repository, self.record.worktree.base
        target = target or await self.default_target()
        other = (target and await repository.tip(target)) or base or "HEAD"
        if found := await repository.merge_base(other, *commits) or base:
            return found
        raise GitError(f"the branch {self.branch} has no history in common with the workspace")

    async def with_earlier_work(self, commit: str) -> str:
        """A commit of the target, with what earlier tasks brought here and may not have landed."""
        if not (earlier := self.record.earlier_work):
            return commit
        return (await self.repository.join(commit, earlier, "Merge the earlier work"))[0]

    async def unlock_branch(self) -> None:
        """Remove the locks of a git that was killed. No turn runs during a job."""
        git = await self.git()
        await remove_locks(self.repository, self.branch, git.git_dir if git else None)

    async def remember(self, **changes: object) -> None:
        self.record = replace(self.record, **changes)
        await self.records.put(self.top.name, self.record)


async def remove_locks(repository: Repository, branch: str, git_dir: Path | None) -> None:
    """Those of a branch, and of the worktree whose state is in `git_dir`."""
    locks = [repository.common_dir / f"{BRANCHES}{branch}.lock"]
    if git_dir:
        locks += [git_dir / f"{name}.lock" for name in ("index", "HEAD", "ORIG_HEAD")]
    await repository.worker.call(files.remove, *map(str, locks))


async def make_worktree(
    repository: Repository, top: Path, job: WorktreeJob, records: Records[WorktreeRecord]
) -> SessionWorktree:
    """Whatever an earlier try left is used, or is repaired if no agent can have worked in it."""
    start = await repository.start_of(job.base)
    known = await records.get(top.name)
    branch = known.worktree.branch if known else await _free_name(repository, job.branch)
    made = Worktree(branch=branch, base=start.commit, target=start.branch)
    worktree = SessionWorktree(repository, top, known or WorktreeRecord(made), records)
    if worktree.record.is_complete and await anyio.Path(top).exists():
        if not await worktree.git():
            raise GitError(f"{top} is in the way, and is no worktree of {repository.top}")
        return worktree
    tip = await repository.tip(branch)
    first = tip or await merge_earlier_work(repository, start.commit, job.merge)
    await worktree.remember(is_complete=False)
    await remove_worktree(repository, top)
    if not tip:
        await worktree.remember(
            worktree=made, earlier_work=None if first == start.commit else first
        )
        await worktree.unlock_branch()
        await repository.move_ref(worktree.ref, None, first, "start")
    included = await add_worktree(repository, top, branch)
    await worktree.remember(is_complete=True, included=[*{*worktree.record.included, *included}])
    return worktree


async def _free_name(repository: Repository, branch: str) -> str:
    """Git can't have both the branches `turnkeeper` and `turnkeeper/fix`."""
    folder = branch.rpartition("/")[0]
    return branch.replace("/", "-") if folder and await repository.tip(folder) else branch
