"""Reads protected files as a commit has them."""

from pathlib import Path
from stat import S_ISDIR

import anyio

from turnkeeper_harness.changes import files as contents
from turnkeeper_harness.checks.protection import Originals, Protection
from turnkeeper_harness.worktrees.repository import ABSENT, SUBMODULE, Repository
from turnkeeper_harness.worktrees.sandboxed import nul_ended
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_harness.worktrees.worktree import SessionWorktree


async def protected_versions(
    repository: Repository, protection: Protection, commit: str, other: str
) -> tuple[Originals, list[str]]:
    """Those of `commit` that differ in `other`, and all of the paths that `commit` has."""
    prefix = repository.prefix
    covered = {
        each.path.removeprefix(prefix): each
        for each in await repository.differences(commit, other)
        if each.path.startswith(prefix)
        and SUBMODULE not in (each.old_mode, each.new_mode)
        and protection.covers(each.path.removeprefix(prefix))
    }
    if not covered:
        return {}, []
    # Checked out, since line ends and filters make a file differ from what git stores.
    temporary = Path(await repository.worker.call(files.temporary_folder))
    await repository.worker.call(files.make_folder, str(place := temporary / "files"))
    git = repository.git.at(place, repository.git_dir).using(GIT_INDEX_FILE=temporary / "index")
    await git.run("read-tree", "--no-sparse-checkout", commit)
    there = (each.path for each in covered.values() if each.old_mode != ABSENT)
    await git.run("checkout-index", "-z", "--stdin", stdin=nul_ended(there))
    listed = await git.fields("ls-files", "-z")

    def read() -> Originals:
        found = {path: contents.read(place, prefix + path) for path in covered}
        # A directory that a file has replaced is restored through the files in it.
        return {path: None if it and S_ISDIR(it.mode) else it for path, it in found.items()}

    paths = [each.removeprefix(prefix) for each in listed if each.startswith(prefix)]
    return await anyio.to_thread.run_sync(read), paths


async def merged_in(worktree: SessionWorktree, protection: Protection) -> Originals:
    """The protected files that merging the target has brought into a worktree."""
    repository, start = worktree.repository, worktree.record.worktree.base
    if not (start and (git := await worktree.git())):
        return {}
    asked = [
        await git.attempt("rev-parse", "-q", "--verify", each) for each in ("HEAD", "MERGE_HEAD")
    ]
    heads = [each.output.strip() for each in asked if each.code == 0]
    base = await worktree.base_of(heads) if heads else start
    # Going back to before the start mustn't excuse the loss of a newer test.
    if base == start or not await repository.contains(base, start):
        return {}
    merged, start = await worktree.with_earlier_work(base), worktree.record.earlier_work or start
    return (await protected_versions(repository, protection, merged, start))[0]
