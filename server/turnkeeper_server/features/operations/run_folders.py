"""Finds the folders of runs that have long ended."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.tasks.store.tasks import TaskStore


async def folders_in_use(tx: Transaction) -> set[str]:
    return {Path(run.work_dir).name for run in (await tx[TaskStore].queue()).runs.values()}


def folders_in(runs: Path) -> Iterator[Path]:
    """They are grouped by month. The disk is read only as they are asked for."""
    yield from runs.glob("*/*")


def expired_folders(folders: Iterable[Path], in_use: set[str], cutoff: int) -> dict[Path, int]:
    """With the time at which each last changed. This blocks."""
    expired = {}
    for folder in folders:
        # A run that ended on another node has left only its `task.md` here.
        last = next(filter(Path.exists, (folder / "result.json", folder / "task.md")), None)
        if last and folder.name not in in_use and (at := int(last.stat().st_mtime * 1000)) < cutoff:
            expired[folder] = at
    return expired
