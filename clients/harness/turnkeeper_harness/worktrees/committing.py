"""Commits a worktree's work, so that its branch is the whole result."""

from typing import NamedTuple

import anyio

from turnkeeper_harness.worktrees.sandboxed import Git, is_rebasing
from turnkeeper_harness.worktrees.snapshot import Snapshot, take_snapshot
from turnkeeper_harness.worktrees.views import summary
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.changes import Changes


class Committed(NamedTuple):
    """The branch's new tip, and all that the session has changed."""

    commit: str
    total: Changes


async def commit_work(
    worktree: SessionWorktree, title: str, target: str | None = None
) -> Committed:
    """Afterwards the worktree is on its branch, and no merge or rebase is under way in it."""
    repository = worktree.repository
    await worktree.unlock_branch()
    snapshot = await take_snapshot(worktree, target)
    if snapshot.has_conflict and not worktree.record.had_conflict:
        await worktree.remember(had_conflict=True)

    parents = snapshot.parents
    # Included files mustn't land in the history either, so commits that had them become one.
    if await _had_included(worktree, snapshot):
        parents = [await worktree.with_earlier_work(snapshot.base)]
    commit = parents[0]
    if parents[1:] or await repository.tree_of(commit) != snapshot.tree:
        commit = await repository.commit(snapshot.tree, parents, title)
    if snapshot.git and snapshot.joined_tree:
        await snapshot.git.run("read-tree", "-m", "-u", snapshot.folder_tree, snapshot.joined_tree)
    if commit != snapshot.tip:
        await repository.move_ref(worktree.ref, snapshot.tip, commit, "commit")
    if git := await worktree.git():
        await _return_to_branch(worktree, git, snapshot)
    return Committed(commit, await summary(repository, snapshot))


async def _had_included(worktree: SessionWorktree, snapshot: Snapshot) -> bool:
    if not (included := set(worktree.record.included)):
        return False
    git = worktree.repository.git
    commits = await git.text("rev-list", *snapshot.parents, f"^{snapshot.base}", "--")
    options = ("--stdin", "-r", "-c", "-z", "--root", "--no-commit-id", "--name-only")
    return not included.isdisjoint(await git.fields("diff-tree", *options, stdin=f"{commits}\n"))


async def _return_to_branch(worktree: SessionWorktree, git: Git, snapshot: Snapshot) -> None:
    if await is_rebasing(git):
        await git.run("rebase", "--quit")
    for name, command in (("rebase-apply", "am"), ("sequencer", "cherry-pick")):
        if await anyio.Path(git.git_dir / name).exists():
            await git.using(**await worktree.repository.identity()).run(command, "--quit")
    if not snapshot.is_on_branch:
        await git.run("symbolic-ref", "HEAD", worktree.ref)
    await git.run("reset", "-q", "--mixed")
