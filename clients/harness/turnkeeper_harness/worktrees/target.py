"""Moves a landing's target together with the files of its checkout, wholly or not at all.

1. Take the checkout's index lock, so that no git command runs there meanwhile.
2. Write the new files and the new index aside. A full disk shows here.
3. Exchange the files by renames.
4. Move the branch. This step decides: before it `settle` goes back, and after it forward.
5. Rename the new index into place, and release the lock.
"""

import os
from contextlib import suppress
from pathlib import Path

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.worktrees.errors import Refusal
from turnkeeper_harness.worktrees.records import Move
from turnkeeper_harness.worktrees.repository import ABSENT, BRANCHES, SUBMODULE, Repository
from turnkeeper_harness.worktrees.sandboxed import Git, nul_ended
from turnkeeper_harness.worktrees.worker import files, swap

_LOCK_TRIES = 30
_LOCK_PAUSE_S = 0.1
_UNFINISHED = {
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or a revert",
    "rebase-apply": "`git am`",
    "BISECT_START": "a bisection",
}
# These detach HEAD, and name the branch that they will come back to.
_AWAY_FROM_BRANCH = {
    "rebase-merge/head-name": "a rebase",
    "rebase-apply/head-name": "a rebase",
    "BISECT_START": "a bisection",
}


class TargetMoved(Exception):
    """The branch has moved or was checked out elsewhere, so the landing must start again."""


async def plan_move(repository: Repository, branch: str, old: str, new: str) -> Move:
    """Find where the branch is checked out, and refuse if a person is busy with it."""
    ref = await repository.git.text("rev-parse", "--symbolic-full-name", BRANCHES + branch)
    linked = await repository.git_dirs()
    for git_dir in (repository.common_dir, *linked.values()):
        for name, what in _AWAY_FROM_BRANCH.items():
            if await _read(git_dir / name) in (ref, ref.removeprefix(BRANCHES)):
                raise _busy(what, branch)
    tops = await checkouts_of(repository, ref)
    if not tops:
        return Move(ref, old, new)
    if tops[1:]:
        raise Refusal("invalid_state", f"{branch} is checked out in both {tops[0]} and {tops[1]}")
    git_dir = linked.get(tops[0], repository.common_dir)
    for name, what in _UNFINISHED.items():
        if await anyio.Path(git_dir / name).exists():
            raise _busy(what, branch)
    return Move(ref, old, new, str(tops[0]), str(git_dir))


class Checkout:
    """The files and the index that follow a move. `owner` marks the lock and the staging folder."""

    def __init__(self, repository: Repository, move: Move, owner: str) -> None:
        assert move.top
        assert move.git_dir
        self._repository, self._move, self._worker = repository, move, repository.worker
        self._top, self._git_dir = move.top, move.git_dir
        self._git = repository.git.at(Path(move.top), Path(move.git_dir))
        self._owner = f"turnkeeper-{owner}"
        # On the files' own file system, since they are renamed.
        inside = self._git.git_dir.is_relative_to(move.top)
        self._staging = f"{move.git_dir if inside else move.top}/.{self._owner}"
        self._index = self._git.git_dir / f"{self._owner}.index"
        self._leaving: dict[str, swap.Signature] = {}
        self._coming: list[str] = []

    async def refuse_if_in_the_way(self) -> None:
        await self._survey(self._git)

    async def stage(self) -> None:
        """Steps 1 and 2."""
        move = self._move
        await self._lock_index()
        if not await self._is_at(move.old):
            raise TargetMoved
        git = await self._git.with_copy_of_index(self._index)
        await self._survey(git)
        await git.run("read-tree", "-m", move.old, move.new)
        await self._worker.call(swap.create_staging, self._staging)
        # In an empty folder, so that the attributes are those of the new commit.
        aside = git.at(Path(self._staging, "new"), git.git_dir).using(GIT_INDEX_FILE=self._index)
        options = ("-z", "--stdin", "--ignore-skip-worktree-bits")
        await aside.run("checkout-index", *options, stdin=nul_ended(self._coming))

    async def exchange(self) -> None:
        """Step 3."""
        arguments = (self._top, self._staging, self._leaving, self._coming)
        self._refuse(await self._worker.call(swap.exchange, *arguments))

    async def settle(self, *, has_moved: bool) -> None:
        """Go back, or do step 5. It may be cut off and called again at any point."""
        worker, move = self._worker, self._move
        if not await anyio.Path(self._top).is_dir():
            return
        # After a crash, someone may have removed our lock and gone on working.
        is_locked = await worker.call(swap.holds_index, self._git_dir, self._owner)
        if has_moved and await anyio.Path(self._index).exists():
            if is_locked:
                await worker.call(files.move, str(self._index), f"{self._git_dir}/index")
            elif await self._is_at(move.new):
                await self._git.run("read-tree", "-m", "-i", move.old, move.new)
        if has_moved:
            workspace = str(self._repository.workspace)
            await worker.call(swap.remove_emptied_folders, self._top, self._staging, workspace)
        elif is_locked or await self._is_at(move.old):
            await worker.call(swap.roll_back, self._top, self._staging)
        await worker.call(files.remove, self._staging, str(self._index), f"{self._index}.lock")
        if is_locked:
            await worker.call(files.remove, f"{self._git_dir}/index.lock")

    async def refresh_index(self) -> None:
        """Record the new files' times, without which git would take them for changed."""
        git = self._git.using(GIT_INDEX_FILE=self._index)
        await git.attempt("update-index", "-q", "--ignore-submodules", "--refresh")

    async def _is_at(self, commit: str) -> bool:
        head = await self._git.attempt("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
        return head.output.split("\n")[:2] == [commit, self._move.ref]

    async def _lock_index(self) -> None:
        for _ in range(_LOCK_TRIES):
            if await self._worker.call(swap.lock_index, self._git_dir, self._owner):
                return
            await anyio.sleep(_LOCK_PAUSE_S)
        raise Refusal(
            "invalid_state",
            f"another git command is running in {self._top}. "
            f"If none is, remove {self._git_dir}/index.lock.",
        )

    async def _survey(self, git: Git) -> None:
        """Work out which files leave and which come, and refuse if the person's are in the way."""
        differences = await self._repository.differences(self._move.old, self._move.new)
        no_file = (ABSENT, SUBMODULE)
        old = [each.path for each in differences if each.old_mode not in no_file]
        # Before the status, so that any later edit changes a signature.
        self._leaving = await self._worker.call(swap.signatures, self._top, old)
        # A file that is missing though it isn't deleted is outside a sparse checkout.
        missing = set(old) - self._leaving.keys()
        new = [each.path for each in differences if each.new_mode not in no_file]
        self._coming = [each for each in new if each not in missing]
        options = ("--no-renames", "--untracked-files=no", "--ignore-submodules=all")
        lines = await git.fields("status", "--porcelain", "-z", *options)
        touched = {each.path for each in differences}
        edited = {each[3:] for each in lines if each[3:] in touched or "U" in each[:2]}
        others = await self._worker.call(swap.in_the_way, self._top, self._coming, old)
        self._refuse([*edited.union(others)])

    def _refuse(self, paths: list[str]) -> None:
        if paths:
            raise Refusal(
                "invalid_state",
                f"files in {self._top} that aren't committed are in the way. "
                "Commit them or move them, and land again.",
                map(self._repository.from_workspace, paths),
            )


async def move_branch(repository: Repository, move: Move) -> None:
    """Step 4. It fails unless the branch is still where it was."""
    # From the checkout, so that its HEAD's log has the move too.
    git = repository.git.at(Path(move.top)) if move.top else repository.git
    try:
        await repository.move_ref(move.ref, move.old, move.new, "land", git)
    except GitError:
        if await repository.tip(move.ref.removeprefix(BRANCHES)) != move.old:
            raise TargetMoved from None
        raise


async def remove_ref_locks(repository: Repository, move: Move) -> None:
    """Those that a git left which was killed in step 4. A running git holds one only briefly."""
    locks = [repository.common_dir / f"{move.ref}.lock"]
    locks += [Path(move.git_dir, "HEAD.lock")] if move.git_dir else []
    ours = [str(each) for each in locks if await _read(each) in ("", move.new)]
    if before := await repository.worker.call(swap.signatures, "/", ours):
        await anyio.sleep(1)
        if before == await repository.worker.call(swap.signatures, "/", ours):
            await repository.worker.call(files.remove, *before)


async def checkouts_of(repository: Repository, ref: str) -> list[Path]:
    async with repository.worktree_list_lock():
        listing = await repository.git.text("worktree", "list", "--porcelain", "-z")
    tops = []
    for number, entry in enumerate(listing.split("\0\0")):
        first, *facts = entry.split("\0")
        if f"branch {ref}" in facts and not any(each.startswith("prunable") for each in facts):
            # For a submodule, git lists its git folder in place of its main checkout.
            is_own = number == 0 and repository.git_dir == repository.common_dir
            tops.append(repository.top if is_own else Path(first.removeprefix("worktree ")))
    return tops


async def _read(file: Path) -> str | None:
    with suppress(FileNotFoundError):
        if await anyio.Path(file).is_file():
            return os.fsdecode(await anyio.Path(file).read_bytes()).strip()
    return None


def _busy(what: str, branch: str) -> Refusal:
    return Refusal("invalid_state", f"{what} is under way on {branch}. Finish it, and land again.")
