"""How much unfinished work a database holds."""

from typing import NamedTuple

from msgspec import Struct

from turnkeeper_server.db.sql import Sql, every, value
from turnkeeper_server.features.sessions.store.queries import MAY_HAVE_ENTRIES


class Workload(NamedTuple):
    queued: int
    running: int
    due_tasks: int


class _Queue(Struct):
    queue: tuple[str, ...] = ()


async def workload(db: Sql) -> Workload:
    queues = await every(db, _Queue, f"SELECT document FROM sessions WHERE {MAY_HAVE_ENTRIES}")
    return Workload(
        sum(len(each.queue) for each in queues),
        await value(db, "SELECT count(*) FROM slots WHERE straggler = 0"),
        await value(db, "SELECT count(*) FROM tasks WHERE due_at IS NOT NULL"),
    )
