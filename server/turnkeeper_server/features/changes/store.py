"""The table `jobs`: which sessions have jobs open on a harness, and how callers' jobs ended."""

from collections.abc import Iterable

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Sql, Writes, one, upsert
from turnkeeper_server.engine.transaction import Key, Store, Transaction
from turnkeeper_server.features.changes.model import JobOutcome
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.store.sessions import SessionStore

_ANY_JOB: Key = ("jobs", "")


class JobStore(Store):
    """The jobs themselves are part of their sessions."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        # By the job's id.
        self._opened: dict[str, Session] = {}
        self._ended: dict[str, tuple[Session, JobOutcome | None]] = {}
        self._deleted_sessions: set[str] = tx[SessionStore].changes.deleted

    def open(self, job_id: str, session: Session) -> None:
        self.edit()._opened[job_id] = session

    def end(self, job_id: str, session: Session, outcome: JobOutcome | None) -> None:
        self._opened.pop(job_id, None)
        self.edit()._ended[job_id] = session, outcome

    async def outcome(self, job_id: str) -> JobOutcome | None:
        if job_id in self._ended:
            return self._ended[job_id][1]
        if job_id in self._opened:
            return None
        return await self.tx.database.read(stored_outcome, job_id)

    async def sessions_on(self, harness: str | None = None) -> list[Session]:
        """Those that have jobs, on this harness or on any."""
        self.tx.read_set.add(_ANY_JOB)
        ids = {each.id for each in self._opened.values()}
        ids.update(await self.tx.database.read(_sessions_with_jobs, harness))
        records = filter(None, [await self.tx[SessionStore].get(each) for each in sorted(ids)])
        sessions = (each.session for each in records)
        return [each for each in sessions if each.jobs and harness in (None, each.harness)]

    async def write(self, db: Writes) -> None:
        rows = [_row(id, session, session.harness, None) for id, session in self._opened.items()]
        rows += [
            _row(id, session, None, encode(outcome))
            for id, (session, outcome) in self._ended.items()
            if outcome
        ]
        if done := [id for id, (_, outcome) in self._ended.items() if not outcome]:
            await db.run("DELETE FROM jobs WHERE id IN ?", done)
        kept = [each for each in rows if each["session_id"] not in self._deleted_sessions]
        await upsert(db, "jobs", "id", kept, fixed=["session_id"])

    def write_set(self) -> Iterable[Key]:
        return [_ANY_JOB] if self._opened else ()


def _row(
    job_id: str, session: Session, harness: str | None, outcome: bytes | None
) -> dict[str, object]:
    return {"id": job_id, "session_id": session.id, "harness": harness, "outcome": outcome}


async def stored_outcome(db: Sql, job_id: str) -> JobOutcome | None:
    return await one(db, JobOutcome, "SELECT outcome FROM jobs WHERE id = ?", job_id)


async def _sessions_with_jobs(db: Sql, harness: str | None) -> list[str]:
    rows = await db.rows("SELECT session_id, harness FROM jobs WHERE harness IS NOT NULL")
    return [session_id for session_id, name in rows if harness in (None, name)]
