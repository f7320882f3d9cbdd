"""Lands a session's work: merge it aside, check that very commit, and only then move the target."""

import re
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.folder_locks import FolderLocks
from turnkeeper_harness.worktrees.committing import commit_work
from turnkeeper_harness.worktrees.errors import FAULTS, Refusal
from turnkeeper_harness.worktrees.journal import Journal
from turnkeeper_harness.worktrees.merge_check import MergeCheck
from turnkeeper_harness.worktrees.preparing import fill_submodules
from turnkeeper_harness.worktrees.records import Move
from turnkeeper_harness.worktrees.repository import SUBMODULE
from turnkeeper_harness.worktrees.target import Checkout, TargetMoved, move_branch, plan_move
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.changes import Changes, Landed
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import LandJob

_TRIES = 4
_MARKER = "^(<{7,}|>{7,}) "


class Landing:
    """One `land` job. If the work lands, the answer is left in the journal."""

    def __init__(
        self,
        job: LandJob,
        worktree: SessionWorktree,
        journal: Journal,
        locks: FolderLocks,
        check: MergeCheck | None,
    ) -> None:
        self._job, self._worktree, self._journal = job, worktree, journal
        self._repository = worktree.repository
        self._locks = locks
        self._merge_check = check

    async def run(self) -> JobResult:
        into = self._job.into or await self._worktree.default_target()
        work, total = await commit_work(self._worktree, self._job.title, into)
        if not total.total_files:
            return JobResult(0, total_changes=total)
        try:
            if not into:
                raise Refusal(
                    "invalid_state",
                    "this work didn't start from a branch, so name the branch to land it in",
                )
            async with self._repository.landing_lock():
                for _ in range(_TRIES):
                    with suppress(TargetMoved):
                        return await self._try(work, into, total)
            raise Refusal("invalid_state", f"{into} kept moving while the merge was checked")
        except Refusal as refusal:
            refusal.result.total_changes = total
            return refusal.result
        except FAULTS as error:
            raise Refusal.of(error, total) from error

    async def _try(self, work: str, into: str, total: Changes) -> JobResult:
        job, repository = self._job, self._repository
        if into == self._worktree.branch:
            raise Refusal("invalid_state", f"{into} is the work's own branch")
        if not (old := await repository.tip(into)):
            raise Refusal("invalid_state", f"there is no branch named {into}")
        merge = await repository.merge(old, work)
        if not merge.is_clean:
            await self._merge_back(old, has_conflict=True)
            raise self._conflict(f"the work conflicts with {into}", merge.conflicts)
        if merge.tree == await repository.tree_of(old):
            return JobResult(0, total_changes=Changes((), 0, 0, 0, total.skipped))
        if marked := await self._with_markers(old, merge.tree):
            raise self._conflict("the work still has conflict markers in it", marked)

        message = job.message or f'Land "{job.title}"'
        new = await repository.commit(merge.tree, [old, work], job.message or message)
        result = await self._check(into, old, new)
        result.landed, result.total_changes = Landed(new, into), total
        await self._move(await plan_move(repository, into, old, new), result, work)
        return result

    async def _check(self, into: str, old: str, new: str) -> JobResult:
        job, repository, journal = self._job, self._repository, self._journal
        if not self._merge_check:
            return JobResult(0)
        # A person who waits hears of an obstacle at once, but an agent first of what it can mend.
        if not job.merge_back and (move := await plan_move(repository, into, old, new)).top:
            await Checkout(repository, move, journal.key).refuse_if_in_the_way()
        journal.entry.has_check_folder = True
        await journal.save()
        try:
            return await self._merge_check.run(await self._worktree.with_earlier_work(old), new)
        except Refusal:
            if await repository.tip(into) != old:
                raise TargetMoved from None
            await self._merge_back(old, has_conflict=False)
            raise

    async def _move(self, move: Move, result: JobResult, work: str) -> None:
        repository, journal = self._repository, self._journal
        checkout = Checkout(repository, move, journal.key) if move.top else None
        async with AsyncExitStack() as stack:
            if move.top:  # An undo there would write the same files.
                await stack.enter_async_context(self._locks.hold(Path(move.top), exclusive=False))
            journal.entry.move, journal.entry.result, journal.entry.work = move, result, work
            await journal.save()
            try:
                if checkout:
                    await checkout.stage()
                with anyio.CancelScope(shield=True):
                    if checkout:
                        await checkout.exchange()
                    await move_branch(repository, move)
                    journal.entry.has_moved = True
                if checkout:
                    await checkout.refresh_index()
            except (Refusal, TargetMoved):
                await journal.settle_move(self._worktree)
                raise
            await journal.settle_move(self._worktree)

    async def _merge_back(self, target: str, *, has_conflict: bool) -> None:
        """Leave the target merged into the worktree, for the agent's next round."""
        worktree, repository = self._worktree, self._repository
        if not (self._job.merge_back and (git := await worktree.git())):
            return
        if repository.launcher.limits and await self._moves_a_submodule(target):
            return  # Git would go into it, where a confined agent may have put a repository.
        if has_conflict:
            await worktree.remember(had_conflict=True)
        # If it can't be done, the agent is still told what went wrong, and can merge by itself.
        with suppress(GitError):
            await git.using(**await repository.identity()).merge("--ff", target, ok=(0, 1))
            await fill_submodules(repository.git.at(worktree.top), repository.top)

    async def _moves_a_submodule(self, target: str) -> bool:
        changed = await self._repository.differences(self._worktree.ref, target)
        return any(each.new_mode == SUBMODULE for each in changed)

    async def _with_markers(self, old: str, tree: str) -> list[str]:
        """The files that have more conflict markers than on the target."""
        if not self._worktree.record.had_conflict:
            return []
        before, after = await self._count_markers(old), await self._count_markers(tree)
        return [path for path, count in after.items() if count > before.get(path, 0)]

    async def _count_markers(self, tree: str) -> dict[str, int]:
        options = ("--count", "-z", "--text", "--no-color", "--no-textconv", "-E", "-e", _MARKER)
        found = (await self._repository.git.run("grep", *options, tree, ok=(0, 1))).output
        pairs = re.findall(f"{tree}:([^\0]+)\0([0-9]+)\n", found)
        return {path: int(count) for path, count in pairs}

    def _conflict(self, message: str, paths: list[str]) -> Refusal:
        return Refusal("conflict", message, map(self._repository.from_workspace, paths))
