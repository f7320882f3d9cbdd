"""Keeps each run's folder, with the task's text and the reports, in step with the database."""

import hashlib
import logging
import re
from pathlib import Path

import anyio
import msgspec

from turnkeeper_protocol.wire import JsonObject, timestamp
from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.store import queries as task_queries
from turnkeeper_server.features.tasks.store import writes as task_writes
from turnkeeper_server.store.changes import StorageError

logger = logging.getLogger(__name__)


def run_name(key: str, run_id: str, started_at: int) -> str:
    """Safe as a folder and as a git branch, whatever the key holds."""
    words = "-".join(re.findall(r"[^\W_]+", key))[:40].strip("-") or "task"
    time = re.sub(r"[-:]|\..*", "", timestamp(started_at))
    return f"{words}-{time}-{hashlib.sha256(run_id.encode()).hexdigest()[:6]}"


class RunFiles:
    def __init__(self, database: Database, root: Path) -> None:
        self._database = database
        self._root = root
        self._unfiled: set[str] = set()

    def folder_for(self, name: str, started_at: int) -> str:
        return str(self._root / timestamp(started_at)[:7] / name)

    def on_this_node(self, folder: str) -> str:
        """A run may end on another node than it began, and its reports are written there."""
        return str(self._root.joinpath(*Path(folder).parts[-2:]))

    def file(self, tx: Transaction, run: Run) -> None:
        tx.edit().tasks.unfiled.add(run.id)
        self._unfiled.add(run.id)
        tx.before_effects.add(self._catch_up)

    async def pick_up_after_restart(self) -> None:
        self._unfiled.update(await self._database.read(task_queries.unfiled_runs))
        await self._catch_up()

    async def _catch_up(self) -> None:
        """What fails now stays on the list, for the next run or the next start."""
        try:
            if filed := [run_id for run_id in list(self._unfiled) if await self._file(run_id)]:
                await self._database.write(task_writes.mark_filed, filed)
                self._unfiled.difference_update(filed)
        except StorageError as error:
            logger.error("storage is failing: %s", error)

    async def _file(self, run_id: str) -> bool:
        if not (found := await self._database.read(task_queries.run_with_reports, run_id)):
            return True
        run, reports = found
        folder, files = Path(self.on_this_node(run.work_dir)), {}
        if reports:
            if await anyio.to_thread.run_sync(_tells_of_another_ending, folder, run):
                return True
            files = {
                "goal.txt": reports.goal,
                "result.json": reports.result,
                "report.md": reports.report,
            }
        # Once the run has ended, the task's text may be a later one.
        if not reports or not await anyio.Path(folder, "task.md").exists():
            body = await self._database.read(task_queries.body, run.task_id)
            files["task.md"] = body or ""
        try:
            await anyio.to_thread.run_sync(_write, folder, files)
        except OSError as error:
            logger.error("can't write a run's files to %s: %s", folder, error.strerror)
            return False
        return True


def _tells_of_another_ending(folder: Path, run: Run) -> bool:
    """A restored backup ends a run again, and the folder is the only record of its real end."""
    try:
        told = msgspec.json.decode((folder / "result.json").read_bytes(), type=JsonObject)
    except (OSError, msgspec.DecodeError):
        return False
    return told.get("endedAt") != timestamp(run.ended_at or 0)


def _write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
