"""Turns what a worktree's folder holds into a tree, without touching its index, HEAD or files."""

from dataclasses import dataclass, field
from pathlib import Path

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.worktrees.preparing import FILLED_REFS, is_checkout
from turnkeeper_harness.worktrees.repository import SUBMODULE
from turnkeeper_harness.worktrees.sandboxed import Git, is_rebasing, nul_ended
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.limits import MIB

LARGEST_FILE = 100 * MIB

# How many fields come before the path in each kind of line of `git status --porcelain=v2`.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
# A partial clone would fetch what it lacks, with a command that its own settings name.
_NO_FETCHING = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}


@dataclass
class Snapshot:
    """The whole of a session's work at one moment."""

    tree: str = ""
    parents: list[str] = field(default_factory=list)
    """The commits that the work builds on."""
    base: str = ""
    """The commit that it is compared with."""
    tip: str | None = None
    """Where the session's branch points."""
    skipped: dict[str, str] = field(default_factory=dict)
    """What the tree lacks, with the reason, by its path from the worktree's top."""
    has_conflict: bool = False
    is_on_branch: bool = True
    git: Git | None = None
    """Git in the worktree, if there is one, with an index of its own that holds `folder_tree`."""
    folder_tree: str = ""
    """The folder's files as they are."""
    joined_tree: str | None = None
    """If the agent had left its branch, those files together with the branch's work."""


async def take_snapshot(worktree: SessionWorktree, target: str | None = None) -> Snapshot:
    """The work is compared with `target`, by default the worktree's own."""
    repository = worktree.repository
    snapshot = Snapshot(tip=await repository.tip(worktree.branch))
    if git := await worktree.git():
        await _read_folder(worktree, git, snapshot)
    elif snapshot.tip:
        snapshot.tree, snapshot.parents = await repository.tree_of(snapshot.tip), [snapshot.tip]
        if await anyio.Path(worktree.top).exists():
            snapshot.skipped["."] = "git no longer knows this folder as a worktree"
    else:
        raise GitError(f"both the worktree and its branch {worktree.branch} are gone")
    snapshot.base = await worktree.base_of(snapshot.parents, target)
    await _leave_out_what_must_not_land(worktree, snapshot)
    return snapshot


async def _read_folder(worktree: SessionWorktree, git: Git, snapshot: Snapshot) -> None:
    snapshot.git = git = await git.with_copy_of_index(await _temporary_index(git))
    options = ("--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    lines = await git.fields("status", "--porcelain=v2", "-z", "--ignore-submodules=none", *options)
    headers = dict(each.split(" ", 2)[1:] for each in lines if each.startswith("# "))
    entries = [each for each in lines if not each.startswith("# ")]
    changed = await _changed_paths(git, entries, snapshot)
    included = set(worktree.record.included)
    # One that the agent has added to the index is taken out of the tree later.
    changed = [each for each in changed if each not in included]
    for path in await _too_large(git, changed):
        snapshot.skipped[path] = f"it is larger than {LARGEST_FILE // MIB} MiB, and not in LFS"
    if kept := [each for each in changed if each not in snapshot.skipped]:
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        await git.run(*update, stdin=nul_ended(kept))
    snapshot.tree = snapshot.folder_tree = await git.text("write-tree")

    snapshot.is_on_branch = headers["branch.head"] == worktree.branch
    head = headers["branch.oid"]
    if head == "(initial)":
        head = snapshot.tip or worktree.record.worktree.base or await worktree.base_of(["HEAD"])
    snapshot.parents = [head]
    if await (merging := anyio.Path(git.git_dir / "MERGE_HEAD")).is_file():
        snapshot.parents.append(await git.text("rev-parse", "--verify", merging.name))
    if not snapshot.is_on_branch:
        await _join_branch(worktree, git, snapshot)


async def _temporary_index(git: Git) -> Path:
    return Path(await git.worker.call(files.temporary_folder), "index")


async def _changed_paths(git: Git, lines: list[str], snapshot: Snapshot) -> list[str]:
    """Those that differ from the index. What can't be committed is noted in the snapshot."""
    changed = []
    for line in lines:
        *facts, path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])
        if path.endswith("/") or _became_a_repository(facts):
            snapshot.skipped[path.removesuffix("/")] = "it is a git repository of its own"
        elif facts[0] == "1" and facts[2].startswith("SC"):
            changed += [] if await _only_lags(git.at(git.folder / path), facts[7]) else [path]
        elif facts[0] != "1" or facts[1][1] != ".":
            changed.append(path)
        snapshot.has_conflict |= facts[0] == "u"
        if facts[0] != "?" and facts[2].startswith("S") and facts[2][2:] != "..":
            snapshot.skipped[path] = "it is a submodule with changes that aren't committed"
    return changed


def _became_a_repository(facts: list[str]) -> bool:
    """One that stands where a file was would otherwise be added as a submodule."""
    *before, now = {"1": facts[4:6], "u": facts[3:7]}.get(facts[0], [""])
    return now == SUBMODULE and SUBMODULE not in before


async def _too_large(git: Git, paths: list[str]) -> list[str]:
    large = await git.worker.call(files.larger_than, LARGEST_FILE, str(git.folder), paths)
    if not large:
        return []
    answers = await git.fields("check-attr", "-z", "--stdin", "filter", stdin=nul_ended(large))
    return [path for path, value in zip(large, answers[2::3], strict=True) if value != "lfs"]


async def _join_branch(worktree: SessionWorktree, git: Git, snapshot: Snapshot) -> None:
    """The agent has left its branch, which may hold work that the folder lacks."""
    repository, tip = worktree.repository, snapshot.tip
    if not tip or await repository.contains(snapshot.parents[0], tip):
        return
    folder = await repository.commit(snapshot.tree, snapshot.parents, "The worktree's files")
    snapshot.parents.insert(0, tip)
    merge = await repository.merge(tip, folder)
    # Midway through a rebase the folder has only a part of the work. Otherwise it is the newer.
    if merge.is_clean or await is_rebasing(git):
        snapshot.tree = snapshot.joined_tree = merge.tree
        snapshot.has_conflict |= not merge.is_clean


async def _leave_out_what_must_not_land(worktree: SessionWorktree, snapshot: Snapshot) -> None:
    """Included files, and links to commits that would be lost with the worktree."""
    repository, included = worktree.repository, set(worktree.record.included)
    reverted = []
    for each in await repository.differences(snapshot.base, snapshot.tree):
        if each.path in included:
            reverted.append(each)
        elif each.new_mode == SUBMODULE and await _is_only_here(
            repository.git.at(worktree.top / each.path), each.new_id
        ):
            snapshot.skipped[each.path] = "it is a repository with commits that aren't pushed"
            reverted.append(each)
    if reverted:
        git = repository.git.using(GIT_INDEX_FILE=await _temporary_index(repository.git))
        await git.run("read-tree", snapshot.tree)
        entries = (f"{each.old_mode} {each.old_id}\t{each.path}" for each in reverted)
        await git.run("update-index", "-z", "--index-info", stdin=nul_ended(entries))
        snapshot.tree = await git.text("write-tree")


async def _is_only_here(submodule: Git, commit: str) -> bool:
    if not await is_checkout(submodule.folder):
        return False
    elsewhere = ("--not", "--remotes", f"--glob={FILLED_REFS}*")
    submodule = submodule.using(**_NO_FETCHING)
    return bool((await submodule.attempt("rev-list", "-1", commit, *elsewhere)).output)


async def _only_lags(submodule: Git, wanted: str) -> bool:
    """After a merge or a rebase git leaves a submodule where it was, which is nobody's change."""
    # The status is 1 only if it has the wanted commit, and has moved away from it.
    behind = await submodule.using(**_NO_FETCHING).attempt(
        "merge-base", "--is-ancestor", "HEAD", wanted
    )
    return behind.code != 1 and not await _is_only_here(submodule, "HEAD")
