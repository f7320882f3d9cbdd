"""The git repository that a workspace is part of."""

import os
import posixpath
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.worktrees.sandboxed import Git, Worker, start_worker

BRANCHES = "refs/heads/"
SUBMODULE = "160000"
ABSENT = "000000"

_USAGE = 129
_FALLBACK_IDENTITY = {"NAME": "Turnkeeper", "EMAIL": "turnkeeper@localhost"}


class Start(NamedTuple):
    """Where a worktree starts: a commit, and the local branch that named it, if one did."""

    commit: str
    branch: str | None


class Difference(NamedTuple):
    """One path that differs between two trees."""

    old_mode: str
    new_mode: str
    old_id: str
    new_id: str
    path: str


class Merge(NamedTuple):
    """A merged tree, in which the files that conflict have markers."""

    tree: str
    is_clean: bool
    conflicts: list[str]


@dataclass
class Repository:
    """Its refs and objects, and the checkout that holds the workspace."""

    git: Git
    git_dir: Path
    common_dir: Path
    prefix: str
    """The way from the checkout's top to the workspace, such as `web/`. It may be empty."""
    launcher: Launcher
    """For the session's own commands, such as `setup`."""
    _identity: dict[str, str] | None = None

    @property
    def top(self) -> Path:
        return self.git.folder

    @property
    def workspace(self) -> Path:
        return self.top / self.prefix

    @property
    def worker(self) -> Worker:
        return self.git.worker

    def from_workspace(self, path: str) -> str:
        """A path from the checkout's top, as it reads from the workspace."""
        return posixpath.relpath(f"/{path}", f"/{self.prefix}")

    def from_top(self, path: str) -> str:
        """A path from the workspace, as it reads from the checkout's top."""
        return posixpath.normpath(self.prefix + path)

    def landing_lock(self) -> AbstractAsyncContextManager[None]:
        return self.worker.locked(self.common_dir / "turnkeeper-landing")

    def worktree_list_lock(self) -> AbstractAsyncContextManager[None]:
        """Git fails on a worktree that another git is just adding or removing."""
        return self.worker.locked(self.common_dir / "turnkeeper-worktrees")

    async def start_of(self, base: str | None) -> Start:
        # A local branch goes before a tag of the same name, since the work is to land in it.
        if base and (tip := await self.tip(base)):
            return Start(tip, base)
        name = base or "HEAD"
        verify = ("rev-parse", "-q", "--verify")
        found = await self.git.attempt(*verify, "--end-of-options", f"{name}^{{commit}}")
        if found.code and base:
            raise GitError(f"the repository at {self.top} has no branch or commit named {base!r}")
        if found.code:
            raise GitError(f"the git repository at {self.top} has no commit yet. Make one first.")
        full = await self.git.attempt(*verify, "--symbolic-full-name", "--end-of-options", name)
        ref = full.output.removesuffix("\n")
        branch = ref.removeprefix(BRANCHES) if ref.startswith(BRANCHES) else None
        return Start(found.output.strip(), branch)

    async def tip(self, branch: str) -> str | None:
        found = await self.git.attempt("show-ref", "--verify", "--hash", BRANCHES + branch)
        return None if found.code else found.output.strip()

    async def tree_of(self, commit: str) -> str:
        return await self.git.text("rev-parse", f"{commit}^{{tree}}")

    async def contains(self, commit: str, ancestor: str) -> bool:
        if commit == ancestor:
            return True
        asked = await self.git.run("merge-base", "--is-ancestor", ancestor, commit, ok=(0, 1))
        return not asked.code

    async def merge_base(self, one: str, *others: str) -> str | None:
        """Of one commit and a merge of the others. If there are several, it is their merge."""
        found = await self.git.run("merge-base", "--all", one, *others, ok=(0, 1))
        base, *more = found.output.split() or [""]
        for each in more:
            joined, merge = await self.join(base, each, "What both sides have")
            base = joined if merge.is_clean else base
        return base or None

    async def differences(self, old: str, new: str) -> list[Difference]:
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        fields = await self.git.fields("diff-tree", *options, old, new)
        records = (each.removeprefix(":").split()[:4] for each in fields[::2])
        return [
            Difference._make([*record, path])
            for record, path in zip(records, fields[1::2], strict=True)
        ]

    async def merge(self, ours: str, theirs: str) -> Merge:
        """Without touching any checkout."""
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        merged = await self.git.run("merge-tree", *options, ours, theirs, ok=(0, 1, _USAGE))
        if merged.code == _USAGE:
            raise GitError("merging needs git 2.38 or later")
        tree, *conflicts = merged.output.split("\0")
        return Merge(tree, not merged.code, [*filter(None, conflicts)])

    async def join(self, ours: str, theirs: str, message: str) -> tuple[str, Merge]:
        """A commit that contains both, which is a new one only if neither contains the other."""
        for commit, ancestor in ((ours, theirs), (theirs, ours)):
            if await self.contains(commit, ancestor):
                return commit, Merge(await self.tree_of(commit), True, [])
        merge = await self.merge(ours, theirs)
        return await self.commit(merge.tree, [ours, theirs], message), merge

    async def commit(self, tree: str, parents: list[str], message: str) -> str:
        """Make a commit that no ref points to yet."""
        options = (word for each in parents for word in ("-p", each))
        git = self.git.using(**await self.identity())
        text = message.replace("\0", "").encode(errors="replace").strip() + b"\n"
        return await git.text("commit-tree", tree, *options, stdin=os.fsdecode(text))

    async def move_ref(
        self, ref: str, old: str | None, new: str, why: str, git: Git | None = None
    ) -> None:
        """It fails unless the ref is still at `old`."""
        await (git or self.git).run("update-ref", "-m", f"turnkeeper: {why}", ref, new, old or "")

    async def identity(self) -> dict[str, str]:
        """The variables to commit with. There are none if git knows who the person is."""
        if self._identity is None:
            self._identity = {}
            for role in ("AUTHOR", "COMMITTER"):
                if (await self.git.attempt("var", f"GIT_{role}_IDENT")).code:
                    self._identity |= {
                        f"GIT_{role}_{part}": value for part, value in _FALLBACK_IDENTITY.items()
                    }
        return self._identity

    async def git_dirs(self) -> dict[Path, Path]:
        """The folder in which git keeps each linked worktree's state, by the worktree's top."""
        return await anyio.to_thread.run_sync(self._git_dirs)

    def _git_dirs(self) -> dict[Path, Path]:
        found = {}
        for pointer in filter(Path.is_file, self.common_dir.glob("worktrees/*/gitdir")):
            with suppress(FileNotFoundError):
                dot_git = os.fsdecode(pointer.read_bytes()).removesuffix("\n")
                found[Path(os.path.normpath(pointer.parent / dot_git)).parent] = pointer.parent
        return found


@asynccontextmanager
async def open_repository(launcher: Launcher) -> AsyncIterator[Repository]:
    """The one around the launcher's folder."""
    async with start_worker(launcher.at_most_basic()) as worker:
        yield await find_repository(worker, launcher)


async def find_repository(worker: Worker, launcher: Launcher) -> Repository:
    git = Git(worker, launcher.folder)
    questions = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix")
    found = await git.attempt("rev-parse", "--path-format=absolute", *questions)
    if found.code:
        raise GitError(f"{launcher.folder} isn't in a usable git repository: {found.errors}")
    answers = found.output.split("\n")[:-1]
    if len(answers) != len(questions):
        raise GitError("worktrees need git 2.33 or later, and a path without a line break")
    top, git_dir, common_dir, prefix = answers
    return Repository(git.at(Path(top)), Path(git_dir), Path(common_dir), prefix, launcher)
