"""The SQL that measures sessions, and reads a page of them with their runs."""

from typing import NamedTuple

from turnkeeper_server.db.sql import Position, Sql, every, those_given, value
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.store.queries import SessionFilter, session_page
from turnkeeper_server.features.tasks.model import Run, Task
from turnkeeper_server.features.tasks.store import queries as task_queries

_PAGE_LENGTH = 50
_SIZE = (
    "coalesce((SELECT running_bytes FROM log WHERE session_id = sessions.id"
    " ORDER BY seq DESC LIMIT 1), 0)"
    " + coalesce((SELECT sum(weight) FROM files WHERE session_id = sessions.id), 0)"
)


class StoredSession(NamedTuple):
    session: Session
    bytes: int
    run: Run | None
    task: Task | None


async def bytes_of_sessions(db: Sql, harness: str | None) -> int:
    conditions, params = those_given({"harness = ?": harness})
    sql = f"SELECT sum({_SIZE}) FROM sessions WHERE deleted = 0{conditions}"
    return int(await value(db, sql, *params) or 0)


async def stored_sessions(db: Sql, harness: str | None, after: Position) -> list[StoredSession]:
    """A page of them, newest first."""
    page = await session_page(db, SessionFilter(harness=harness), after, _PAGE_LENGTH)
    ids, refs = [each.id for each in page], [each.run for each in page if each.run]
    rows = await db.rows(f"SELECT id, {_SIZE} FROM sessions WHERE id IN ?", ids)
    sizes = {session_id: int(size) for session_id, size in rows}
    sql = "SELECT document FROM runs WHERE id IN ?"
    runs = {run.session_id: run for run in await every(db, Run, sql, [ref.id for ref in refs])}
    tasks = {task.id: task for task in await task_queries.tasks(db, {ref.task_key for ref in refs})}
    return [
        StoredSession(
            each,
            sizes.get(each.id, 0),
            runs.get(each.id),
            tasks.get(each.run.task_id) if each.run else None,
        )
        for each in page
    ]
