"""Merges the work of earlier tasks into the commit that a new worktree starts from."""

from collections.abc import Iterable

from turnkeeper_harness.worktrees.errors import Refusal
from turnkeeper_harness.worktrees.repository import Repository

_PATHS_NAMED = 10


async def merge_earlier_work(repository: Repository, start: str, names: Iterable[str]) -> str:
    """Return the merge. No ref or file changes, so a conflict leaves nothing behind."""
    for name in names:
        work = (await repository.start_of(name)).commit
        start, merge = await repository.join(start, work, f"Merge the earlier work in {name}")
        if not merge.is_clean:
            paths = sorted(map(repository.from_workspace, merge.conflicts))
            listed = ", ".join(paths[:_PATHS_NAMED]) or "the layout of its folders"
            if more := len(paths[_PATHS_NAMED:]):
                listed += f" and {more} more"
            message = f"the earlier work in {name} can't be merged in. It conflicts in {listed}"
            raise Refusal("conflict", message, paths)
    return start
