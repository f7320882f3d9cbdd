"""Group commit: jobs that arrive together share one write, and hear of it only afterwards.

While one batch is being written, the next is decided on top of it. That one is written only after
the first has been published, and is decided again if the first fails.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from typing import NoReturn

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_server.db.database import Reads
from turnkeeper_server.db.errors import Conflict, DiskFull, StorageError
from turnkeeper_server.engine.batch import Batch, ReadsAfter
from turnkeeper_server.engine.clock import Clock
from turnkeeper_server.engine.commit_log import CommitLog, Overtaken, done_already
from turnkeeper_server.engine.disk import Disk, disk_full
from turnkeeper_server.engine.job_queue import JOBS_A_COMMIT, Job, JobQueue, T, Work
from turnkeeper_server.engine.metrics import QUICK, Metrics
from turnkeeper_server.engine.pacing import Pacer
from turnkeeper_server.engine.receipts import ReceiptStore, is_repeat
from turnkeeper_server.engine.transaction import DecideAgain, Store, Transaction

logger = logging.getLogger(__name__)

_JOBS_WORTH_A_WRITE = 32
_JOB_S = 0.00005  # About what a call costs the event loop.
_ATTEMPTS = 5
_SUBMIT_AGAIN_MS = 1000
_WAIT_TO_SHARE_A_COMMIT_S = 0.003
_RECEIPT_CHECKS_AFTER_A_REPEAT = 100


class Committer:
    """Decides one transaction at a time. It writes `stores` in their order, parents first."""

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
        self._queue = JobQueue()
        # The one that is being written, if any, and the one that is being decided.
        self._batches: deque[Batch] = deque(maxlen=2)
        self._lock = asyncio.Lock()
        self._readers = 0
        self._last_write_s = 0.0
        self._conflicts_in_a_row = self._receipt_checks_left = 0
        self.pacer = Pacer(lambda: self._queue.is_due or self._lock.locked())

    @property
    def is_backed_up(self) -> bool:
        return len(self._queue.waiting) >= 2 * JOBS_A_COMMIT

    def submit(self, work: Work[T], receipt_id: str | None = None) -> asyncio.Future[T]:
        """Jobs run in the order submitted, and go ahead even if their future is cancelled."""
        future = self._queue.add(work, receipt_id)
        self._queue.make_due()
        return future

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

        self._queue.add(work).add_done_callback(check)
        if can_wait:
            self._loop.call_later(_WAIT_TO_SHARE_A_COMMIT_S, self._queue.make_due)
        else:
            self._queue.make_due()
        return settled

    async def read(self, work: Work[T]) -> T:
        """Look at committed state. It stays current until the caller next awaits."""
        self._readers += 1
        try:
            async with self._lock, self._commit_log.view(to_write=False) as database:
                with closing(self._begin(database)) as tx:
                    return await work(tx)
        finally:
            self._readers -= 1

    async def catch_up(self) -> None:
        """Take in all that other nodes had committed when this was called."""
        if not await self._commit_log.is_current():
            async with self._lock, self._commit_log.view(to_write=False):
                pass

    async def run(self) -> NoReturn:
        while True:
            while not self._queue.is_due:
                await self._queue.wait()
            await self._queue.let_gather()
            async with self._lock:
                jobs = self._queue.take(self._first_batch_size)
                try:
                    await self._commit_while_jobs_come(jobs)
                except Exception as error:
                    self._recover_from(error)
                self._batches.clear()

    @property
    def _first_batch_size(self) -> int:
        """The rest is decided during its write. On a slow disk, one write for all is quicker."""
        size = max(_JOBS_WORTH_A_WRITE, int(self._last_write_s / _JOB_S))
        return min(size, JOBS_A_COMMIT) if self._commit_log.can_overlap else JOBS_A_COMMIT

    async def _commit_while_jobs_come(self, jobs: list[Job]) -> None:
        batch = await self._start_writing(jobs, None)
        while jobs := await self._jobs_during(batch, JOBS_A_COMMIT):
            batch = await self._start_writing(jobs, batch)
        await batch.publish_once_written()
        self._conflicts_in_a_row = 0

    async def _start_writing(self, jobs: list[Job], previous: Batch | None) -> Batch:
        self._batches.append(batch := Batch(jobs))
        async with self._commit_log.view(to_write=True) as database:
            batch.tx = self._begin(database, previous)
            try:
                await self._decide(batch, previous)
            finally:
                if previous:
                    await previous.publish_once_written()  # Its failure counts first.
                    self._conflicts_in_a_row = 0
            batch.tx.seal(self._stores)
            batch.written = await self._write(batch.tx)
            if batch.written.done():
                await batch.publish_once_written()
        return batch

    async def _decide(self, batch: Batch, previous: Batch | None) -> None:
        """The batch takes more jobs for as long as the one before is being written."""
        checks_receipts = self._receipt_checks_left > 0
        self._receipt_checks_left -= checks_receipts
        while True:
            await batch.decide(self.clock.now(), checks_receipts=checks_receipts)
            room = JOBS_A_COMMIT - len(batch.jobs)
            if not previous or not (more := await self._jobs_during(previous, room)):
                return
            batch.jobs += more

    async def _write(self, tx: Transaction) -> asyncio.Future[None]:
        def on_written(_: object) -> None:
            self._queue.wake()
            self._last_write_s = time.perf_counter() - started
            self._commit_seconds.observe(self._last_write_s)

        if not tx.edits:
            return done_already()
        started = time.perf_counter()
        written = await self._commit_log.commit(tx)
        written.add_done_callback(on_written)
        return written

    async def _jobs_during(self, writing: Batch, most: int) -> list[Job]:
        """The next that come while this batch is being written, or none once it is."""
        queue = self._queue
        while not writing.written.done():
            if queue.is_due and most and not (self._readers or queue.waiting[0].is_suspect):
                return queue.take(most)
            await queue.wait()
        return []

    def _recover_from(self, error: Exception) -> None:
        """The first batch that isn't published has failed, and any on top of it goes with it."""
        if not (failed := [each.jobs for each in self._batches if not each.is_published]):
            logger.error("tidying up after a commit failed", exc_info=error)
            return
        jobs, *on_top = failed
        self.caches.roll_back()
        for each in on_top:
            self._queue.put_back(each)
        if self._is_worth_another_attempt(error):
            self._queue.put_back(jobs)
            return
        self._conflicts_in_a_row = 0
        if isinstance(error, StorageError):
            logger.error("storage is failing: %s", error)
            for job in jobs:
                job.resolve(disk_full() if isinstance(error, DiskFull) else storage_unavailable())
        elif len(jobs) > 1:
            # One job's fault mustn't fail its neighbours.
            for job in jobs:
                job.is_suspect = True
            self._queue.put_back(jobs)
        elif isinstance(error, RpcError):
            jobs[0].resolve(error)
        else:
            logger.error("a change failed", exc_info=error)
            jobs[0].resolve(internal_error())

    def _is_worth_another_attempt(self, error: Exception) -> bool:
        """If it is, this prepares for it."""
        if isinstance(error, DiskFull) and not self.disk.is_full:
            # The jobs that add data will now refuse, and the others still have room.
            self.disk.note_full()
            return True
        if isinstance(error, DecideAgain) or not isinstance(error, Conflict):
            return isinstance(error, DecideAgain)
        if is_repeat(error):
            self._receipt_checks_left = _RECEIPT_CHECKS_AFTER_A_REPEAT
        else:
            self._conflicts.inc()
            if not isinstance(error, Overtaken):
                self.caches.clear()
        self._conflicts_in_a_row += 1
        return self._conflicts_in_a_row < _ATTEMPTS

    def _begin(self, database: Reads, previous: Batch | None = None) -> Transaction:
        return Transaction(
            ReadsAfter(previous, database) if previous else database,
            self.caches,
            self.notices,
            self.clock.now(),
            self.disk.is_full,
            previous.tx if previous else None,
        )


def storage_unavailable() -> RpcError:
    return refusal(Reason.UNAVAILABLE, "storage is failing; try again under the same id")


def internal_error() -> RpcError:
    return refusal(Reason.INTERNAL_ERROR, "internal error; the server's log has the details")
