"""Group commit: jobs that arrive together share one write, and hear of it only afterwards.

A batch goes through three steps. Its jobs are *decided* into a transaction, which is then sealed.
The sealed transaction is *written*, which needs nothing outside it. Last it is *published*: the
caches take its changes, callers get their results, and its effects run.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_server.db.database import Database
from turnkeeper_server.db.errors import Conflict, DiskFull, StorageError
from turnkeeper_server.engine.clock import Clock
from turnkeeper_server.engine.commit_log import CommitLog, Overtaken
from turnkeeper_server.engine.disk import Disk, disk_full
from turnkeeper_server.engine.metrics import QUICK, Metrics
from turnkeeper_server.engine.pacing import Pacer
from turnkeeper_server.engine.receipts import ReceiptStore, Repeated
from turnkeeper_server.engine.transaction import DecideAgain, Store, Transaction

logger = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[Transaction], Awaitable[T]]

_JOBS_A_COMMIT = 256
_TURNS_FROM_REPLY_TO_CALL = 3  # Of the event loop.
_ATTEMPTS = 5
_SUBMIT_AGAIN_MS = 1000
_WAIT_TO_SHARE_A_COMMIT_S = 0.003
_RECEIPT_CHECKS_AFTER_A_REPEAT = 100


@dataclass(slots=True)
class _Job:
    """`work` may run more than once, so it must act only through its transaction."""

    work: Work[Any]
    receipt_id: str | None
    future: asyncio.Future[Any]


class Committer:
    """Runs one transaction at a time. It writes `stores` in their order, parents first."""

    def __init__(self, commit_log: CommitLog, clock: Clock, stores: Sequence[type[Store]]) -> None:
        self.database = commit_log.database
        self.notices = commit_log.notices
        self.clock = clock
        self.caches = commit_log.caches
        self.after_catch_up = commit_log.after_catch_up
        self.disk = Disk(commit_log)
        self.metrics = metrics = Metrics()
        self._commit_seconds = metrics.seconds("commit", "Writing one commit to disk", QUICK)
        self._conflicts = metrics.counter("conflicts", "Commits that were decided again")
        self._stores: Sequence[type[Store]] = (ReceiptStore, *stores)
        self._loop = asyncio.get_running_loop()
        self._commit_log = commit_log
        self._jobs: deque[_Job] = deque()
        self._arrived = asyncio.Event()
        self._lock = asyncio.Lock()
        self._receipt_checks_left = 0
        self.pacer = Pacer(lambda: self._arrived.is_set() or self._lock.locked())

    @property
    def is_backed_up(self) -> bool:
        return len(self._jobs) >= 2 * _JOBS_A_COMMIT

    def submit(self, work: Work[T], receipt_id: str | None = None) -> asyncio.Future[T]:
        """Jobs run in the order submitted, and go ahead even if their future is cancelled."""
        self._arrived.set()
        return self._enqueue(work, receipt_id)

    def submit_until_stored(
        self, work: Work[object], *, can_wait: bool = False
    ) -> asyncio.Future[RpcError | None]:
        """Submit a job that no caller would resend, again and again until storage takes it.

        One that `can_wait` keeps its place, and for a moment waits to share another's commit.
        The future, which may be ignored, gives the job's refusal if it had one.
        """
        settled: asyncio.Future[RpcError | None] = self._loop.create_future()

        def check(future: asyncio.Future[object]) -> None:
            error = future.exception()
            if isinstance(error, RpcError) and error.retryable:
                self.clock.call_later(
                    _SUBMIT_AGAIN_MS, lambda: self.submit(work).add_done_callback(check)
                )
            elif not settled.done():
                settled.set_result(error if isinstance(error, RpcError) else None)

        self._enqueue(work, None).add_done_callback(check)
        if can_wait:
            self._loop.call_later(_WAIT_TO_SHARE_A_COMMIT_S, self._arrived.set)
        else:
            self._arrived.set()
        return settled

    def _enqueue(self, work: Work[T], receipt_id: str | None) -> asyncio.Future[T]:
        future: asyncio.Future[T] = self._loop.create_future()
        self._jobs.append(_Job(work, receipt_id, future))
        return future

    async def read(self, work: Work[T]) -> T:
        """Look at committed state. It stays current until the caller next awaits."""
        async with self._lock, self._commit_log.view(to_write=False) as database:
            with closing(self._begin(database)) as tx:
                return await work(tx)

    async def catch_up(self) -> None:
        """Take in all that other nodes had committed when this was called."""
        if not await self._commit_log.is_current():
            async with self._lock, self._commit_log.view(to_write=False):
                pass

    async def run(self) -> NoReturn:
        while True:
            await self._arrived.wait()
            await self._let_jobs_gather()
            async with self._lock:
                size = min(len(self._jobs), _JOBS_A_COMMIT)
                if size == len(self._jobs):
                    self._arrived.clear()
                if size:
                    await self._settle([self._jobs.popleft() for _ in range(size)])

    async def _let_jobs_gather(self) -> None:
        """While calls keep coming, one larger commit costs less than two. A few go at once."""
        quiet_turns = 0
        while quiet_turns < _TURNS_FROM_REPLY_TO_CALL and 2 < len(self._jobs) < _JOBS_A_COMMIT:
            waiting = len(self._jobs)
            await asyncio.sleep(0)
            quiet_turns = 0 if len(self._jobs) > waiting else quiet_turns + 1

    async def _settle(self, batch: list[_Job]) -> None:
        try:
            await self._commit(batch)
        except StorageError as error:
            self.caches.roll_back()
            logger.error("storage is failing: %s", error)
            for job in batch:
                _resolve(job, disk_full() if isinstance(error, DiskFull) else storage_unavailable())
        except Exception as error:
            self.caches.roll_back()
            if len(batch) > 1:
                # One job's fault mustn't fail its neighbours.
                for job in batch:
                    await self._settle([job])
            elif isinstance(error, RpcError):
                _resolve(batch[0], error)
            else:
                logger.exception("a change failed")
                _resolve(batch[0], internal_error())

    async def _commit(self, batch: list[_Job]) -> None:
        conflicts = 0
        while True:
            try:
                return await self._attempt(batch)
            except DecideAgain:
                self.caches.roll_back()
            except DiskFull:
                if self.disk.is_full:
                    raise
                # The jobs that add data will now refuse, and the others still have room.
                self.disk.note_full()
                self.caches.roll_back()
            except Conflict as conflict:
                self._recover_from(conflict)
                if (conflicts := conflicts + 1) == _ATTEMPTS:
                    raise RuntimeError("a change keeps conflicting") from conflict

    async def _attempt(self, batch: list[_Job]) -> None:
        async with self._commit_log.view(to_write=True) as database:
            tx = self._begin(database)
            outcomes = await self._decide(batch, tx)
            if tx.edits:
                started = time.perf_counter()
                await self._commit_log.commit(tx)
                self._commit_seconds.observe(time.perf_counter() - started)
            _publish(tx, batch, outcomes)

    async def _decide(self, batch: list[_Job], tx: Transaction) -> list[object]:
        tx[ReceiptStore].unchecked_ids = [job.receipt_id for job in batch if job.receipt_id]
        if self._receipt_checks_left:
            self._receipt_checks_left -= 1
            await tx[ReceiptStore].look_up()
        outcomes = [await _outcome(job, tx) for job in batch]
        tx.seal(self._stores)
        return outcomes

    def _recover_from(self, conflict: Conflict) -> None:
        if isinstance(conflict, Repeated):
            self._receipt_checks_left = _RECEIPT_CHECKS_AFTER_A_REPEAT
        else:
            self._conflicts.inc()
        if isinstance(conflict, Overtaken | Repeated):
            self.caches.roll_back()
        else:
            self.caches.clear()

    def _begin(self, database: Database) -> Transaction:
        return Transaction(database, self.caches, self.notices, self.clock.now(), self.disk.is_full)


async def _outcome(job: _Job, tx: Transaction) -> object:
    edits_before = tx.edits
    try:
        result = await job.work(tx)
        await tx.finish_job()
        return result
    except Exception as error:
        # A repeat may fail where the original didn't.
        if await tx[ReceiptStore].look_up():
            raise Repeated from None
        if not isinstance(error, RpcError) or tx.edits != edits_before:
            raise  # Half a job can't be taken out of the transaction, so all of it is abandoned.
        return error


def _publish(tx: Transaction, batch: list[_Job], outcomes: list[object]) -> None:
    """It never awaits, so that the caches and what viewers have heard move together."""
    with closing(tx):
        tx.update_caches()
        for job, outcome in zip(batch, outcomes, strict=True):
            _resolve(job, outcome)
        tx.run_effects()


def _resolve(job: _Job, outcome: object) -> None:
    if job.future.done():
        return
    if isinstance(outcome, RpcError):
        job.future.set_exception(without_frames(outcome))
    else:
        job.future.set_result(outcome)


def without_frames(error: RpcError) -> RpcError:
    """They refer back to it, and would keep the call's params until a garbage collection."""
    error.__traceback__ = error.__context__ = None
    return error


def storage_unavailable() -> RpcError:
    return refusal(Reason.UNAVAILABLE, "storage is failing; try again under the same id")


def internal_error() -> RpcError:
    return refusal(Reason.INTERNAL_ERROR, "internal error; the server's log has the details")
