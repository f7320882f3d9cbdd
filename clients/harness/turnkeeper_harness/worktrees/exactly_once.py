"""Gives a landing, a discard or a `publish` one outcome, however often it is sent or cut off."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

import anyio

from turnkeeper_harness.sessions.workspaces import Workspaces
from turnkeeper_harness.worktrees import removal
from turnkeeper_harness.worktrees.errors import FAULTS, Refusal
from turnkeeper_harness.worktrees.journal import Journal
from turnkeeper_harness.worktrees.records import Decision, JournalEntry, Records, key_of
from turnkeeper_harness.worktrees.target import remove_ref_locks
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import InFolder, Job

logger = logging.getLogger(__name__)

Perform = Callable[[Decision, SessionWorktree, Journal], Awaitable[JobResult]]


class ExactlyOnce:
    """A running job holds a claim on its id. A pending entry with no claim was abandoned."""

    def __init__(
        self,
        state: Path,
        workspaces: Workspaces,
        open_worktree: Callable[[InFolder, Path], AbstractAsyncContextManager[SessionWorktree]],
        on_leaving: Callable[[str], Awaitable[None]],
    ) -> None:
        self._pending = Records(state / "pending-jobs", JournalEntry)
        self._finished = Records(state / "finished-jobs", JobResult)
        self._workspaces = workspaces
        self._open_worktree = open_worktree
        self._on_leaving = on_leaving

    async def run(self, job: Decision, root: Path, perform: Perform) -> JobResult:
        key = key_of(job)
        async with self._finished.claimed(key, wait=True):
            if result := await self._earlier_outcome(key):
                return result
            await self.admit(job)
            journal = self._journal(JournalEntry(job, str(root)))
            try:
                async with self._open_worktree(job, root) as worktree:
                    result = await perform(job, worktree, journal)
                    await journal.finish(worktree)
                    return result
            except (*FAULTS, Refusal, anyio.get_cancelled_exc_class()):
                # What has happened is the answer, even if the job was cancelled afterwards.
                with anyio.CancelScope(shield=True):
                    if await self._pending.get(key):
                        await self._settle(journal)
                        if journal.outcome:
                            return journal.outcome
                    elif result := await self._finished.get(key):
                        return result
                raise

    async def admit(self, job: Job) -> None:
        """Before a job begins, so that no late clean-up can meet its session's new work."""
        for key in {*await self._pending.keys()} - {key_of(job)}:
            if entry := await self._pending.get(key):
                is_own = entry.job.agent_session_id == job.agent_session_id
                if (fault := await self._settle_if_abandoned(key, wait=is_own)) and is_own:
                    raise fault
        if job.settle_only:
            raise Refusal("invalid_state", f"the {job.kind} job didn't happen")

    async def recover(self) -> None:
        for key in await self._pending.keys():
            await self._settle_if_abandoned(key, wait=False)
        await self._finished.expire(removal.KEPT_S)

    async def _earlier_outcome(self, key: str) -> JobResult | None:
        if not (entry := await self._pending.get(key)):
            return await self._finished.get(key)
        journal = self._journal(entry)
        if (fault := await self._settle(journal)) and not journal.outcome:
            raise fault
        return journal.outcome

    async def _settle_if_abandoned(self, key: str, *, wait: bool) -> Exception | None:
        async with self._finished.claimed(key, wait=wait) as is_abandoned:
            entry = await self._pending.get(key) if is_abandoned else None
            return await self._settle(self._journal(entry)) if entry else None

    async def _settle(self, journal: Journal) -> Exception | None:
        """If this fails, the entry stays for the next job or the next start."""
        entry = journal.entry
        try:
            with anyio.CancelScope(shield=entry.move is not None):
                async with self._open_worktree(entry.job, Path(entry.root)) as worktree:
                    if entry.move:
                        await remove_ref_locks(worktree.repository, entry.move)
                    await journal.finish(worktree)
        except FAULTS as error:
            logger.warning("can't clean up after a %s job: %s", entry.job.kind, error)
            return error
        return None

    def _journal(self, entry: JournalEntry) -> Journal:
        return Journal(entry, self._pending, self._finished, self._workspaces, self._on_leaving)
