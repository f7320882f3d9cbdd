"""The repository that a worktree's git uses under the `workspace` sandbox.

The real one is read-only there. A process gets a private one, which borrows the real objects, and
may do as it likes in it. Only data comes back: checked objects, the worktree's own branch, its
`HEAD` and its index. Git never opens the private one outside the sandbox.
"""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.worktrees.repository import (
    BRANCHES,
    Repository,
    find_repository,
    open_repository,
)
from turnkeeper_harness.worktrees.sandboxed import Git, is_rebasing, nul_ended, start_worker
from turnkeeper_harness.worktrees.worker import files, private_git

# Git makes a submodule of several other modes.
_FILE_MODES = ("100644 ", "100755 ", "120000 ")
# An agent can put a pipe where git expects a file.
_PATIENCE_S = 120


class _State(NamedTuple):
    """All of a worktree's git that passes between the two repositories."""

    tip: str
    # Empty while the worktree is on its own branch.
    head: str
    merging: str
    is_rebasing: bool
    # Those of the index.
    entries: list[str]

    @property
    def commits(self) -> list[str]:
        return [each for each in (self.tip, self.head, self.merging) if each]

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()


async def synchronize(launcher: Launcher, branch: str | None) -> str | None:
    """Bring each repository up to date with the other, and say why if commits stay behind."""
    return await _exchange(launcher, branch, _Exchange.run)


async def ref_left_behind(launcher: Launcher) -> str | None:
    """A stash, branch or tag whose commits only the private repository has."""
    return await _exchange(launcher, None, _Exchange.ref_left_behind)


async def _exchange(
    launcher: Launcher, branch: str | None, step: Callable[["_Exchange"], Awaitable[str | None]]
) -> str | None:
    limits = launcher.limits
    if not (limits and (top := limits.worktree_around(launcher.folder))):
        return None
    own = limits.own_folder(top)
    limits = replace(limits, uses_private_git=False, state=())
    confined = replace(launcher, folder=top, limits=limits)
    async with start_worker(confined) as worker:
        real = await find_repository(worker, confined)
        private = Git(worker, top).at(top, own / "git")
        ref = BRANCHES + branch if branch else None
        with anyio.move_on_after(_PATIENCE_S):
            return await step(_Exchange(real, private, ref, anyio.Path(own / "agreed")))
    raise GitError(f"git didn't answer in {_PATIENCE_S} s")


@dataclass
class _Exchange:
    """Both repositories are read inside the sandbox. Only `_take` writes to the real one."""

    real: Repository
    private: Git
    ref: str | None
    # Holds the digest of the real state, as it was when the two last agreed.
    agreed: anyio.Path

    async def run(self) -> str | None:
        git = self.real.git.at(self.real.top, self.real.git_dir)
        state, refs = await self._state(git), await _refs(git)
        refs.pop("refs/stash", None)
        # If the real one has changed, as when Turnkeeper has committed or merged, it counts.
        if not await self.agreed.exists() or await self.agreed.read_text() != state.digest:
            await self._start_afresh(state, refs)
            return None
        place = str(self.private.git_dir)
        try:
            await self.private.worker.call(private_git.remove_locks, place)
            own_refs, wanted = await _refs(self.private), await self._state(self.private)
            refs.pop(self.ref or "", None)
            await self.private.worker.call(private_git.set_refs, place, own_refs | refs)
            if wanted != state:
                async with open_repository(self.real.launcher) as writable:
                    await self._take(writable, state, wanted)
                await self.agreed.write_text((await self._state(git)).digest)
        except (GitError, ValueError) as error:
            return f"Its commits stay in the sandbox, and only its files count: {error}"
        return None

    async def ref_left_behind(self) -> str | None:
        if not await self.agreed.exists():
            return None
        real = {*(await _refs(self.real.git)).values()}
        known = "".join(f"^{each}\n" for each in real)
        for name, commit in (await _refs(self.private)).items():
            if commit not in real:
                wanted = f"{_as_id(commit)}\n{known}"
                if (await self.private.run("rev-list", "-1", "--stdin", stdin=wanted)).output:
                    return name
        return None

    async def _start_afresh(self, state: _State, refs: dict[str, str]) -> None:
        real, worker, place = self.real, self.private.worker, str(self.private.git_dir)
        hashes = await real.git.text("rev-parse", "--show-object-format")
        folders = (place, str(real.git_dir), str(real.common_dir))
        await self.agreed.unlink(missing_ok=True)
        await worker.call(
            private_git.start_afresh, *folders, state.head or f"ref: {self.ref}", hashes
        )
        await worker.call(private_git.set_refs, place, refs)
        await self.agreed.write_text(state.digest)

    async def _state(self, git: Git) -> _State:
        async def commit(name: str | None) -> str:
            found = name and await git.attempt("rev-parse", "-q", "--verify", f"{name}^{{commit}}")
            return _as_id(found.output) if found else ""

        is_on_branch = (await git.attempt("symbolic-ref", "-q", "HEAD")).output.strip() == self.ref
        return _State(
            await commit(self.ref),
            "" if is_on_branch else await commit("HEAD"),
            await commit("MERGE_HEAD"),
            await is_rebasing(git),
            await git.fields("ls-files", "-z", "--stage"),
        )

    async def _take(self, real: Repository, old: _State, new: _State) -> None:
        git = real.git.at(real.top, real.git_dir)
        revisions = [*new.commits, *(f"^{each}" for each in old.commits), ""]
        options = ("-q", "--revs", "--indexed-objects", "--local", "--stdout")
        pack = await self.private.run("pack-objects", *options, stdin="\n".join(revisions))
        await git.run("unpack-objects", "-q", "--strict", stdin=pack.output)
        added = sorted({*new.entries} - {*old.entries})
        await _require_sound(git, old, new, added)

        if self.ref and new.tip and new.tip != old.tip:
            await real.move_ref(self.ref, old.tip, new.tip, "commits from the sandbox")
        if new.head:
            await git.run("update-ref", "--no-deref", "HEAD", new.head)
        elif self.ref and old.head:
            await git.run("symbolic-ref", "HEAD", self.ref)
        gone = {_path_of(each) for each in {*old.entries} - {*new.entries}}
        removals = (f"0 {'0' * len(old.commits[0])}\t{each}" for each in gone)
        entries = {*added, *(each for each in new.entries if _path_of(each) in gone)}
        orders = nul_ended([*removals, *sorted(entries)])
        await git.run("update-index", "-z", "--index-info", stdin=orders)
        merging, rebasing = git.git_dir / "MERGE_HEAD", git.git_dir / "rebase-merge"
        await git.worker.call(files.remove, str(merging), str(rebasing))
        if new.merging:
            await anyio.Path(merging).write_text(f"{new.merging}\n")
        if new.is_rebasing:
            await anyio.Path(rebasing).mkdir()


async def _require_sound(git: Git, old: _State, new: _State, added: list[str]) -> None:
    blobs = [_as_id(each.split()[1]) for each in added if each.startswith(_FILE_MODES)]
    needed = "".join(f"{each}\n" for each in (*new.commits, *blobs))
    await git.run("rev-list", "--quiet", "--objects", "--stdin", "--not", "--all", stdin=needed)
    entries = [*new.entries]
    for commit in {*new.commits}:
        entries += await git.fields("ls-tree", "-r", "-z", commit)
    # Git looks into every submodule, and would run what a new one's own settings name.
    if new_ones := _submodules(entries) - _submodules(old.entries):
        raise GitError(f"they add the submodule {min(new_ones)!r}")


async def _refs(git: Git) -> dict[str, str]:
    listed = await git.text("for-each-ref", "--format=%(refname) %(objectname)")
    return dict(each.split(" ") for each in listed.split("\n") if each)


def _submodules(entries: list[str]) -> set[str]:
    return {_path_of(each) for each in entries if not each.startswith(_FILE_MODES)}


def _path_of(entry: str) -> str:
    return entry.partition("\t")[2]


def _as_id(text: str) -> str:
    """Raises `ValueError` for anything but an object's id, which git might take for an option."""
    return bytes.fromhex(text).hex()
