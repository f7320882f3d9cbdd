"""What the harness asks of its checkpoints. The work itself is done in worker threads."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NoReturn, TypeVar

import anyio

from turnkeeper_client import RpcError, Turn
from turnkeeper_client.errors import Replaced, Unreachable, ungrouped
from turnkeeper_harness.changes import retention, turns, undoing
from turnkeeper_harness.changes.actions import Action
from turnkeeper_harness.changes.database import Database
from turnkeeper_harness.changes.merging import Conflict
from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.changes.store import FAULTS, Environment, Store
from turnkeeper_harness.folder_locks import FolderBusy, FolderLocks
from turnkeeper_harness.git.runner import Git
from turnkeeper_protocol.changes import Changes, Diff
from turnkeeper_protocol.harness import JobResult, TurnChanges, TurnStart
from turnkeeper_protocol.jobs import DiffRead, UndoJob

logger = logging.getLogger(__name__)

R = TypeVar("R")
Send = Callable[[TurnChanges], Awaitable[object]]

_THREADS = 16
_FOLLOWS_WITHIN_S = 1


class Checkpoints:
    """Records what turns change, and shows it or takes it back. Run `maintain` beside it."""

    def __init__(
        self,
        git: Git,
        private: PrivateFolder,
        locks: FolderLocks,
        left_out: Callable[[], Collection[Path]],
        cap_bytes: int,
    ) -> None:
        self.private = private
        self.git_version = git.version
        self._locks = locks
        self._environment = Environment(git, private, left_out, cap_bytes)
        self._database = Database(private)
        self._threads = anyio.CapacityLimiter(_THREADS)
        self._needs_trimming = anyio.Event()
        # Turns whose failed checkpoint is still to be noted, as after a full disk.
        self._given_up: list[Action] = []
        # For each turn that has just ended: when, and the count of `FolderLocks.writes` then.
        self._just_ended: dict[str, tuple[float, int]] = {}

    async def work(self, task: Callable[[Store], R], *, exclusive: bool = False) -> R:
        def in_thread() -> R:
            with self._database.connection(exclusive=exclusive) as db:
                store = Store(db, self._environment)
                for turn in [*self._given_up]:
                    with suppress(*FAULTS, ValueError):
                        turns.give_up(store, turn)
                        self._given_up.remove(turn)
                return task(store)

        return await anyio.to_thread.run_sync(in_thread, limiter=self._threads)

    async def warm_up(self, folder: Path) -> None:
        """Do the slow part of a folder's first checkpoint, while the agent starts."""
        with suppress(*FAULTS):
            await self.work(lambda store: store.warm_up(folder.resolve()))

    @asynccontextmanager
    async def around(self, turn: Turn, folder: Path) -> AsyncIterator[None]:
        """Sets the turn's `changes`, however the block ends.

        If the harness itself is stopped, the turn stays open until it comes back.
        """
        folder = Path(await anyio.Path(folder).resolve())
        record = self._record(turn.start, folder)
        async with self._locks.hold(folder, exclusive=False):
            reuse = self._follows_at_once(turn.start)
            try:
                await _unless(
                    turn.cancelled, self.work(partial(turns.begin, turn=record, reuse=reuse))
                )
            except (*FAULTS, Conflict) as error:
                record.error = turns.why_failed(error)
            try:
                yield
            except Exception:
                await self._end(turn, record)
                raise
            await self._end(turn, record)

    def skip(self, turn: Turn) -> None:
        """For a turn that failed before its agent had it."""
        self._given_up.append(self._record(turn.start, Path()))
        turn.changes = Changes((), 0, 0, 0)

    async def read_diff(self, wanted: DiffRead) -> Diff:
        session, action_id = wanted.agent_session_id, wanted.action_id
        return await self.work(
            lambda store: store.renderer.diff(store.edits_of(session, action_id), wanted.path)
        )

    async def undo(self, job: UndoJob, find_folder: Callable[[], Awaitable[Path]]) -> JobResult:
        if answer := await self.work(lambda store: undoing.earlier_answer(store, job)):
            return answer
        why_not = "the undo wasn't carried out, and no file has changed"
        if not job.settle_only:
            folder = Path(await anyio.Path(await find_folder()).resolve())
            try:
                async with self._locks.hold(folder, exclusive=True, wait=False):
                    with anyio.CancelScope(shield=True):
                        return await self.work(lambda store: undoing.undo(store, job, folder))
            except FolderBusy as error:
                why_not = str(error)
        return await self.work(lambda store: undoing.refuse(store, job, "invalid_state", why_not))

    async def restart_total(self, session: str) -> None:
        """For a session that gets a new worktree. Its earlier turns can still be shown."""

        def restart(store: Store) -> None:
            with store.db.transaction(durable=True):
                store.actions.restart_total(session)

        await self.work(restart)

    async def forget(self, session: str) -> None:
        await self.work(lambda store: retention.forget_session(store.db, session))
        self._needs_trimming.set()

    async def recover(self, send: Send) -> None:
        """Settle what an earlier process left, and tell the server what its last turns changed."""
        await self.work(lambda _: self.private.remove_leftovers())
        await self.work(turns.recover)
        for turn in await self.work(turns.unreported):
            with suppress(RpcError):
                await send(await self.work(partial(turns.report_again, turn=turn)))

    async def maintain(self, send: Send) -> NoReturn:
        """Recover, and from then on give back the space of dropped checkpoints."""
        cap = self._environment.cap
        try:
            if await anyio.Path(self.private.path).exists():
                await self.recover(send)
                self._needs_trimming.set()
        except (*FAULTS, Conflict, Unreachable, Replaced) as error:
            logger.warning("the checkpoints of an earlier process couldn't be settled: %s", error)
        while True:
            await self._needs_trimming.wait()
            self._needs_trimming = anyio.Event()
            try:
                await self.work(lambda store: retention.trim(store.db, cap), exclusive=True)
            except FAULTS as error:
                logger.warning("old checkpoints couldn't be dropped: %s", error)

    def close(self) -> None:
        self._database.close()
        self.private.release()

    def _record(self, start: TurnStart, folder: Path) -> Action:
        return Action(start.action_id, start.agent_session_id, folder, self.private.process_id)

    def _follows_at_once(self, start: TurnStart) -> bool:
        recent = time.monotonic() - _FOLLOWS_WITHIN_S
        self._just_ended = {key: each for key, each in self._just_ended.items() if each[0] > recent}
        ended = self._just_ended.get(start.follows or "")
        return ended is not None and ended[1] == self._locks.writes

    async def _end(self, turn: Turn, record: Action) -> None:
        def end(store: Store) -> tuple[TurnChanges, int]:
            return turns.end(store, record), store.db.size()

        try:
            report, size = await self.work(end)
        except FAULTS as error:
            record.error = record.error or turns.why_failed(error)
            if record.state == "open":
                self._given_up.append(record)
            turn.changes = Changes((), 0, 0, 0, error=record.error)
            return
        turn.changes, turn.total_changes = report.changes, report.total_changes
        if record.mark is not None and not record.error:
            self._just_ended[record.id] = time.monotonic(), self._locks.writes
        if size > self._environment.cap:
            self._needs_trimming.set()


async def _unless(event: anyio.Event, work: Awaitable[None]) -> None:
    """Cancels the work if the event comes first."""

    async def watch() -> None:
        await event.wait()
        tasks.cancel_scope.cancel()

    with ungrouped():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            await work
            tasks.cancel_scope.cancel()
