"""Discards a session's work, which stays reachable for 30 days."""

from turnkeeper_harness.worktrees import removal
from turnkeeper_harness.worktrees.committing import commit_work
from turnkeeper_harness.worktrees.journal import Journal
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import DiscardJob


async def discard(job: DiscardJob, worktree: SessionWorktree, journal: Journal) -> JobResult:
    """The worktree itself goes as the journal is finished."""
    repository = worktree.repository
    await removal.expire_discarded(repository, journal.workspaces.discarded)
    if not (await worktree.git() or await repository.tip(worktree.branch)):
        # Someone has removed it all by hand, and there is only the start left to keep.
        start = await repository.start_of(worktree.record.worktree.base)
        await repository.move_ref(worktree.ref, None, start.commit, "start")
    commit, total = await commit_work(worktree, job.title)
    discarded = await removal.keep_discarded(worktree, commit)
    result = JobResult(0, discarded=discarded, total_changes=total)
    journal.entry.result, journal.entry.work = result, commit
    await journal.save()
    return result
