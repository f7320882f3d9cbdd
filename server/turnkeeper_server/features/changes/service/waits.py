"""Calls on this node that wait for their jobs to end."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.api.call import Later
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice, NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.changes.model import JobOutcome
from turnkeeper_server.features.changes.store import JobStore
from turnkeeper_server.features.sessions.rules import access
from turnkeeper_server.features.sessions.store.sessions import SessionStore

R = TypeVar("R")


class JobSettled(Notice, frozen=True):
    job_id: str
    outcome: JobOutcome


def settled_by_deletion(job_id: str, session_id: str) -> JobSettled:
    return JobSettled(job_id, JobOutcome(error=access.unseen(session_id).to_wire()))


class JobWaits:
    def __init__(self, committer: Committer) -> None:
        # Each with its session's id, its job's id, and the way to read its result.
        self._waits: dict[Later[Any], tuple[str, str, Callable[[bytes], Any]]] = {}
        committer.notices.on(JobSettled, self._settle)
        committer.notices.on(NoticesMissed, lambda _: committer.submit_until_stored(self._look))

    async def result_of(
        self, tx: Transaction, session_id: str, job_id: str, decode: Callable[[bytes], R]
    ) -> Later[R]:
        later: Later[R] = asyncio.get_running_loop().create_future()

        def wait() -> None:
            self._waits[later] = session_id, job_id, decode
            later.add_done_callback(self._waits.pop)

        tx.after_commit(wait)
        await self._settle_if_ended(tx, session_id, job_id)
        return later

    async def _look(self, tx: Transaction) -> None:
        for session_id, job_id, _ in [*self._waits.values()]:
            await self._settle_if_ended(tx, session_id, job_id)

    async def _settle_if_ended(self, tx: Transaction, session_id: str, job_id: str) -> None:
        if not await tx[SessionStore].get(session_id):
            tx.after_commit(partial(self._settle, settled_by_deletion(job_id, session_id)))
        elif outcome := await tx[JobStore].outcome(job_id):
            tx.after_commit(partial(self._settle, JobSettled(job_id, outcome)))

    def _settle(self, settled: JobSettled) -> None:
        for later, (_, job_id, decode) in self._waits.items():
            if job_id != settled.job_id or later.done():
                continue
            if error := settled.outcome.error:
                later.set_exception(RpcError(error.code, error.message, error.data))
            else:
                later.set_result(decode(settled.outcome.result))
