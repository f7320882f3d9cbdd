"""Shows a session's work with paths from its own folder, which may be below the worktree's top."""

from pathlib import PurePosixPath

from msgspec.structs import replace

from turnkeeper_harness.git.diffs import read_diff, spelled, summarize
from turnkeeper_harness.worktrees.repository import Repository
from turnkeeper_harness.worktrees.sandboxed import Git, nul_ended
from turnkeeper_harness.worktrees.snapshot import Snapshot
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_protocol.changes import Changes, Diff, SkippedFile
from turnkeeper_protocol.limits import LIMITS


async def summary(repository: Repository, snapshot: Snapshot) -> Changes:
    changes = await summarize(*await _from_folder(repository, snapshot.base, snapshot.tree))
    skipped = (
        SkippedFile(spelled(repository.from_workspace(path)), reason)
        for path, reason in sorted(snapshot.skipped.items())
    )
    return replace(changes, skipped=(*skipped,)).cut(LIMITS.listed_files)


async def diff(repository: Repository, old: str, new: str, path: str | None) -> Diff:
    return await read_diff(*await _from_folder(repository, old, new), path=path)


async def _from_folder(repository: Repository, old: str, new: str) -> tuple[Git, str, str]:
    """Both trees with the session's folder at their top, and all the rest in a subtree `..`.

    So git itself writes `../` wherever a path needs it. No repository should hold such trees,
    and they go into a temporary store.
    """
    if not repository.prefix:
        return repository.git, old, new
    objects = str(repository.common_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
    git = repository.git.using(
        GIT_OBJECT_DIRECTORY=await repository.worker.call(files.temporary_folder),
        GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{objects}"',
    )
    names = PurePosixPath(repository.prefix).parts
    return git, await _rerooted(git, old, names), await _rerooted(git, new, names)


async def _rerooted(git: Git, tree: str, names: tuple[str, ...]) -> str:
    entries = await git.fields("ls-tree", "-z", tree)
    for name in names:
        is_it = (each for each in entries if each.split("\t", 1)[1] == name)
        below = next((each for each in is_it if each.split()[1] == "tree"), None)
        above = await _make_tree(git, [each for each in entries if each != below])
        entries = await git.fields("ls-tree", "-z", below.split()[2]) if below else []
        entries.append(f"040000 tree {above}\t..")
    return await _make_tree(git, entries)


async def _make_tree(git: Git, entries: list[str]) -> str:
    return await git.text("mktree", "-z", "--missing", stdin=nul_ended(entries))
