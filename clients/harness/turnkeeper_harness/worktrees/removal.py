"""Removes a worktree whose work has landed or was discarded, and expires discarded work."""

import shlex
import time
from contextlib import suppress
from pathlib import Path

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.worktrees.preparing import remove_worktree
from turnkeeper_harness.worktrees.repository import Repository
from turnkeeper_harness.worktrees.snapshot import take_snapshot
from turnkeeper_harness.worktrees.target import checkouts_of
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.changes import Discarded
from turnkeeper_protocol.wire import timestamp

KEPT_S = 30 * 24 * 60 * 60

# The name of each ref there, and of each folder that is set aside, begins with when it expires.
_DISCARDED_REFS = "refs/turnkeeper/discarded/"


async def keep_discarded(worktree: SessionWorktree, commit: str) -> Discarded:
    until = _expiry()
    await worktree.repository.git.run(
        "update-ref", f"{_DISCARDED_REFS}{until}-{worktree.top.name}", commit
    )
    restore = shlex.join(["git", "branch", worktree.branch, commit])
    return Discarded(commit, restore, timestamp(until * 1000))


async def expire_discarded(repository: Repository, folder: Path) -> None:
    listed = await repository.git.text("for-each-ref", "--format=%(refname)", _DISCARDED_REFS)
    orders = "".join(f"delete {each}\n" for each in listed.split("\n") if _has_expired(each))
    folders = [str(each) async for each in anyio.Path(folder).glob("*")]
    with suppress(GitError):  # A later job tries again.
        if orders:
            await repository.git.run("update-ref", "--stdin", stdin=orders)
        await repository.worker.call(files.remove, *filter(_has_expired, folders))


async def holds_only(worktree: SessionWorktree, work: str) -> bool:
    """Whether that commit has all of the work. Someone may have gone on since it was made."""
    snapshot = await take_snapshot(worktree)
    same_files = snapshot.tree == await worktree.repository.tree_of(work)
    return same_files and snapshot.parents == [work] and not snapshot.skipped


def place_aside(folder: Path, worktree: SessionWorktree) -> Path:
    return folder / f"{_expiry()}-{worktree.top.name}"


async def set_aside(worktree: SessionWorktree, place: Path) -> None:
    await worktree.repository.worker.call(files.move, str(worktree.top), str(place))


async def remove(worktree: SessionWorktree, work: str) -> None:
    """The branch stays if someone has moved it on, or has checked it out elsewhere."""
    repository = worktree.repository
    await repository.worker.call(files.remove_at_once, str(worktree.top))
    await remove_worktree(repository, worktree.top)
    is_ours = await repository.tip(worktree.branch) == work
    if is_ours and not await checkouts_of(repository, worktree.ref):
        await worktree.unlock_branch()
        await repository.git.run("update-ref", "-d", worktree.ref, work)
    await worktree.records.delete(worktree.top.name)


def _expiry() -> int:
    return int(time.time()) + KEPT_S


def _has_expired(path: str) -> bool:
    until = path.rpartition("/")[2].partition("-")[0]
    return until.isdecimal() and int(until) < time.time()
