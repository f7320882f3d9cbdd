"""The jobs that share one commit, from their decision until they hear of it.

They are *decided* into a transaction, which is then sealed. The sealed transaction is *written*,
which needs nothing outside it. Last it is *published*: the caches take its changes, callers get
their results, and its effects run.
"""

import asyncio
from contextlib import closing

from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.db.database import A, Query, Reads, T
from turnkeeper_server.engine.job_queue import Job
from turnkeeper_server.engine.receipts import ReceiptStore, repeated
from turnkeeper_server.engine.transaction import DecideAgain, Transaction


class Batch:
    """It has `tx` from its first decision on, and `written` once that is sealed."""

    tx: Transaction
    written: asyncio.Future[None]

    def __init__(self, jobs: list[Job]) -> None:
        self.jobs = jobs
        self.is_published = False
        self._outcomes: list[object] = []

    async def decide(self, now: int, *, checks_receipts: bool) -> None:
        """Run the jobs that have been added since the last time."""
        tx, jobs = self.tx, self.jobs[len(self._outcomes) :]
        tx.now = now
        tx[ReceiptStore].unchecked_ids += [job.receipt_id for job in jobs if job.receipt_id]
        if checks_receipts:
            await tx[ReceiptStore].look_up()
        for job in jobs:
            edits_before = tx.edits
            try:
                outcome = await job.work(tx)
                await tx.finish_job()
            except Exception as error:
                # A repeat may fail where the original didn't.
                if await tx[ReceiptStore].look_up():
                    raise repeated() from None
                if not isinstance(error, RpcError) or tx.edits != edits_before:
                    raise  # Half a job can't be taken out, so all of the batch is abandoned.
                outcome = error
            self._outcomes.append(outcome)

    async def publish_once_written(self) -> None:
        await self.written
        if not self.is_published:
            # No await from here on, so that the caches and what viewers have heard move together.
            with closing(self.tx):
                self.tx.update_caches()
                for job, outcome in zip(self.jobs, self._outcomes, strict=True):
                    job.resolve(outcome)
                self.tx.run_effects()
            self.is_published = True


class ReadsAfter:
    """For a batch that is decided on top of another, whose changes its queries must see."""

    def __init__(self, previous: Batch, database: Reads) -> None:
        self._previous = previous
        self._database = database

    async def read(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        try:
            await self._previous.publish_once_written()
        except Exception:
            raise DecideAgain from None
        return await self._database.read(query, *args, **kwargs)
