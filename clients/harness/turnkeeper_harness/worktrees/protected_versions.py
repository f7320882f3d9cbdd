"""Reads protected files as a commit has them."""

from pathlib import Path
from stat import S_ISDIR

import anyio

from turnkeeper_harness.changes import files as contents
from turnkeeper_harness.checks.protection import Originals, Protection, levels_up
from turnkeeper_harness.worktrees.repository import SUBMODULE, Repository
from turnkeeper_harness.worktrees.sandboxed import nul_ended
from turnkeeper_harness.worktrees.snapshot import take_snapshot
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_harness.worktrees.worktree import SessionWorktree


async def protected_versions(
    repository: Repository, protection: Protection, commit: str, other: str
) -> tuple[Originals, list[str]]:
    """Those of `commit` that differ in `other`, and all of the paths that `commit` has."""
    return await _read(repository, commit, await _differing(repository, protection, commit, other))


async def from_git(worktree: SessionWorktree, protection: Protection) -> Originals:
    """The originals that a worktree's checkpoints can't give.

    They are what merging the target has brought, and what lies outside a subfolder.
    """
    repository, start = worktree.repository, worktree.record.worktree.base
    if not (start and (git := await worktree.git())):
        return {}
    asked = [
        await git.attempt("rev-parse", "-q", "--verify", each) for each in ("HEAD", "MERGE_HEAD")
    ]
    heads = [each.output.strip() for each in asked if each.code == 0]
    base = await worktree.base_of(heads) if heads else start
    # Going back to before the start mustn't excuse the loss of a newer test.
    if not await repository.contains(base, start):
        base = start
    paths = await _differing(repository, protection, base, start) if base != start else set()
    if repository.prefix:
        now = (await take_snapshot(worktree)).tree
        paths |= {*filter(levels_up, await _differing(repository, protection, base, now))}
        # Also those that the agent has told git to overlook, but not what `setup` has made.
        around = await anyio.to_thread.run_sync(protection.around, worktree.top)
        tracked = {*await repository.git.fields("ls-tree", "-r", "-z", "--name-only", base)}
        paths |= {each for each in around if repository.from_top(each) in tracked}
    return (await _read(repository, base, paths))[0]


async def _differing(
    repository: Repository, protection: Protection, commit: str, other: str
) -> set[str]:
    paths = (
        repository.from_workspace(each.path)
        for each in await repository.differences(commit, other)
        if SUBMODULE not in (each.old_mode, each.new_mode)
    )
    return {*filter(protection.covers, paths)}


async def _read(
    repository: Repository, commit: str, paths: set[str]
) -> tuple[Originals, list[str]]:
    if not paths:
        return {}, []
    from_top = {each: repository.from_top(each) for each in paths}
    # Checked out, since line ends and filters make a file differ from what git stores.
    temporary = Path(await repository.worker.call(files.temporary_folder))
    await repository.worker.call(files.make_folder, str(place := temporary / "files"))
    git = repository.git.at(place, repository.git_dir).using(GIT_INDEX_FILE=temporary / "index")
    await git.run("read-tree", "--no-sparse-checkout", commit)
    listed = await git.fields("ls-files", "-z")
    there = {*from_top.values()}.intersection(listed)
    await git.run("checkout-index", "-z", "--stdin", stdin=nul_ended(there))

    def read() -> tuple[Originals, list[str]]:
        found = {path: contents.read(place, each) for path, each in from_top.items()}
        # A directory that a file has replaced is restored through the files in it.
        originals = {path: None if it and S_ISDIR(it.mode) else it for path, it in found.items()}
        return originals, [*map(repository.from_workspace, listed)]

    return await anyio.to_thread.run_sync(read)
