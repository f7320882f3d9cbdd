"""Removes a worktree only if nothing would be lost with it."""

from dataclasses import replace

import anyio

from turnkeeper_harness.worktrees import removal
from turnkeeper_harness.worktrees.errors import Refusal
from turnkeeper_harness.worktrees.journal import Journal
from turnkeeper_harness.worktrees.private_git import ref_left_behind
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.harness import JobResult


async def unlanded_work(worktree: SessionWorktree) -> str | None:
    """What only this worktree and its branch hold, in words."""
    if not (tip := await worktree.repository.tip(worktree.branch)):
        is_there = await anyio.Path(worktree.top).exists()
        return f"its worktree has lost the branch {worktree.branch}" if is_there else None
    if await worktree.base_of([tip]) != tip:
        return f"the branch {worktree.branch} has commits that haven't landed"
    if not await removal.holds_only(worktree, tip) or await _has_staged_work(worktree, tip):
        return "its worktree has work that isn't committed on its branch"
    launcher = replace(worktree.repository.launcher, folder=worktree.top)
    if await worktree.git() and (ref := await ref_left_behind(launcher)):
        return f"its sandbox has commits in {ref} that haven't landed"
    return None


async def _has_staged_work(worktree: SessionWorktree, tip: str) -> bool:
    """The index may hold the only copy of a file that has since left the folder."""
    git = await worktree.git()
    return bool(git and await git.fields("diff-index", "--cached", "--name-only", "-z", tip, "--"))


async def prune(worktree: SessionWorktree, journal: Journal) -> JobResult:
    """The worktree goes as the journal is finished, if it is still at the tip that was checked."""
    tip = await worktree.repository.tip(worktree.branch)
    if work := await unlanded_work(worktree):
        raise Refusal("invalid_state", work)
    entry = journal.entry
    entry.result, entry.work = JobResult(0), tip or worktree.ref
    # Someone has removed it by hand, and only git's record of it is left.
    entry.is_removing = tip is None
    await journal.save()
    return entry.result
