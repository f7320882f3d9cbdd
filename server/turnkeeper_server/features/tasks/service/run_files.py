"""Keeps each run's folder, with the task's text and the reports, in step with the database."""

import hashlib
import logging
import re
from collections.abc import Set
from functools import partial
from pathlib import Path
from typing import NamedTuple

import anyio
import msgspec
from anyio.to_thread import run_sync

from turnkeeper_protocol.tasks import Reports
from turnkeeper_protocol.wire import JsonObject, timestamp
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.outbox import Outbox
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.service.binding import branch_words
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.store import queries
from turnkeeper_server.features.tasks.store.run_files import RunFileStore, outdated_runs
from turnkeeper_server.features.tasks.store.tasks import TaskStore

logger = logging.getLogger(__name__)


_RETRY_MS = 60_000
_CONTENTS_KEPT = 64


def run_name(key: str, run_id: str, started_at: int) -> str:
    """Safe as a folder and as a git branch, whatever the key holds."""
    words = branch_words(key) or "task"
    time = re.sub(r"[-:]|\..*", "", timestamp(started_at))
    return f"{words}-{time}-{hashlib.sha256(run_id.encode()).hexdigest()[:6]}"


class _Content(NamedTuple):
    run: Run
    body: str | None
    reports: Reports | None


class RunFiles(Outbox[str]):
    """Its orders are runs' ids. The node that commits a change writes it to its own disk."""

    def __init__(self, committer: Committer, root: Path) -> None:
        super().__init__(committer)
        self._root = root
        # As committed, since the task may be changed or deleted before its folder is written.
        # What isn't here, as after a restart, is read from the database.
        self._contents: dict[str, _Content] = {}
        # Both are ordered sets.
        self._new: dict[str, None] = {}
        self._failed: dict[str, None] = {}
        self._retry_at = 0

    def folder_for(self, name: str, started_at: int) -> str:
        return str(self._root / timestamp(started_at)[:7] / name)

    def on_this_node(self, folder: str) -> str:
        """A run may end on another node than it began, and its reports are written there."""
        return str(self._root.joinpath(*Path(folder).parts[-2:]))

    def update(
        self, tx: Transaction, run: Run, body: str | None = None, reports: Reports | None = None
    ) -> None:
        tx[RunFileStore].edit().outdated.add(run.id)
        tx.after_commit(partial(self._add, _Content(run, body, reports)))

    async def pick_up_after_restart(self) -> None:
        self._failed = dict.fromkeys(await self._database.read(outdated_runs))

    async def next_order(self, busy_lanes: Set[str], now: int) -> tuple[str, str] | int | None:
        """While writing fails, only one of the backlog is tried after each pause."""
        if busy_lanes or not (orders := self._new or self._failed):
            return None
        if not self._new and now < self._retry_at <= now + _RETRY_MS:
            return self._retry_at
        del orders[run_id := next(iter(orders))]
        # It counts as failed until it is written, and goes to the back of that line.
        self._failed.pop(run_id, None)
        self._failed[run_id], self._retry_at = None, now + _RETRY_MS
        return "disk", run_id

    async def carry_out(self, order: str) -> None:
        content = self._contents.get(order) or await self._stored(order)
        if content is None or await self._write_folder(content):
            del self._failed[order]
            self._retry_at = 0
            mark = partial(_mark_written, order, content and content.reports)
            self._committer.submit_until_stored(mark, can_wait=True)

    async def flush(self) -> None:
        """Wait until every folder has been tried."""
        while self._new or self._busy_lanes:
            await anyio.sleep(0.01)

    def _add(self, content: _Content) -> None:
        run_id = content.run.id
        if earlier := self._contents.get(run_id):
            self._contents[run_id] = content._replace(body=earlier.body)
        elif len(self._contents) < _CONTENTS_KEPT:
            self._contents[run_id] = content
        self._new[run_id] = None
        self.wake()

    async def _stored(self, run_id: str) -> _Content | None:
        found = await self._database.read(queries.run_with_reports, run_id)
        return _Content(found[0], None, found[1]) if found else None

    async def _write_folder(self, content: _Content) -> bool:
        run, body, reports = content
        body = body or await self._database.read(queries.body, run.task_id) or ""
        folder = Path(self.on_this_node(run.work_dir))
        try:
            await run_sync(_write, folder, run, body, reports, abandon_on_cancel=True)
        except OSError as error:
            logger.error("can't write a run's files to %s: %s", folder, error.strerror)
            return False
        if self._contents.get(run.id) is content:
            del self._contents[run.id]
        return True


async def _mark_written(run_id: str, written: Reports | None, tx: Transaction) -> None:
    """Unless the run has got other reports meanwhile, on this node or another."""
    if await tx[TaskStore].reports(run_id) == written:
        tx[RunFileStore].edit().written.add(run_id)


def _tells_of_another_ending(folder: Path, run: Run) -> bool:
    """A restored backup ends a run again, and the folder is the only record of its real end."""
    try:
        told = msgspec.json.decode((folder / "result.json").read_bytes(), type=JsonObject)
    except (OSError, msgspec.DecodeError, RecursionError):
        return False
    ended_at = str(told.get("endedAt"))
    return ended_at != timestamp(run.ended_at or 0) and ended_at > timestamp(run.taken_up_at or 0)


def _write(folder: Path, run: Run, body: str, reports: Reports | None) -> None:
    """Each file appears whole, and `result.json` last."""
    if reports and _tells_of_another_ending(folder, run):
        return
    # Once the run has ended, the task's text may be a later one.
    files = {} if reports and (folder / "task.md").exists() else {"task.md": body}
    if reports:
        files |= {"goal.txt": reports.goal, "report.md": reports.report}
        files["result.json"] = reports.result
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, text in files.items():
        (draft := folder / ".partial").write_bytes(text.encode())
        draft.replace(folder / name)
