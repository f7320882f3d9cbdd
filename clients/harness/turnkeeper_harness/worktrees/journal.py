"""Brings a job that must happen once to its end, from whichever step it has reached."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import anyio

from turnkeeper_harness.git.diffs import spelled
from turnkeeper_harness.sessions.workspaces import Workspaces
from turnkeeper_harness.worktrees import removal
from turnkeeper_harness.worktrees.preparing import remove_worktree
from turnkeeper_harness.worktrees.records import JournalEntry, Records, key_of
from turnkeeper_harness.worktrees.repository import BRANCHES
from turnkeeper_harness.worktrees.target import Checkout
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import PruneJob


@dataclass
class Journal:
    """One job's entry. It stays among the `pending` until nothing is left to do."""

    entry: JournalEntry
    pending: Records[JournalEntry]
    finished: Records[JobResult]
    workspaces: Workspaces
    on_leaving: Callable[[str], Awaitable[None]]
    """Called with the session's id as it leaves its worktree for good."""

    @property
    def key(self) -> str:
        return key_of(self.entry.job)

    @property
    def check_folder(self) -> Path:
        """The top of the temporary worktree in which a landing is checked."""
        return self.workspaces.landings / self.key

    @property
    def outcome(self) -> JobResult | None:
        """The job's answer, if it is certain."""
        return self.entry.result if self.entry.has_moved or not self.entry.move else None

    async def save(self) -> None:
        await self.pending.put(self.key, self.entry)

    async def settle_move(self, worktree: SessionWorktree) -> None:
        """Make the checkout agree with its branch, whether that has moved or not."""
        entry, repository = self.entry, worktree.repository
        if not (move := entry.move):
            return
        if not entry.has_moved and (tip := await repository.tip(move.ref.removeprefix(BRANCHES))):
            entry.has_moved = await repository.contains(tip, move.new)
        if move.top:
            await Checkout(repository, move, self.key).settle(has_moved=entry.has_moved)
        if not entry.has_moved:
            entry.result = entry.work = None
        entry.move = None

    async def finish(self, worktree: SessionWorktree) -> None:
        entry = self.entry
        await self.settle_move(worktree)
        if entry.has_check_folder:
            await remove_worktree(worktree.repository, self.check_folder)
        if entry.result and entry.work:
            await self._remove(worktree, entry.result, entry.work)
        if entry.result:
            await self.finished.put(self.key, entry.result)
        await self.pending.delete(self.key)

    async def _remove(self, worktree: SessionWorktree, result: JobResult, work: str) -> None:
        entry = self.entry
        await self.on_leaving(entry.job.agent_session_id)
        # If a crash has left the folder standing, someone may have worked in it since.
        must_look = not entry.is_removing or (not entry.set_aside and await worktree.git())
        if must_look and not await removal.holds_only(worktree, work):
            if isinstance(entry.job, PruneJob):
                result.exit_code, result.output = 1, "its worktree changed as it was being pruned"
            if not result.discarded:
                result.worktree_kept = True
                return
            entry.set_aside = str(removal.place_aside(self.workspaces.discarded, worktree))
            if result.discarded:
                result.discarded.set_aside = spelled(entry.set_aside)
        entry.is_removing = True
        await self.save()
        if entry.set_aside and await anyio.Path(worktree.top).exists():
            await removal.set_aside(worktree, Path(entry.set_aside))
        await removal.remove(worktree, work)
