"""The SQL by which nodes keep in step. Only PostgreSQL runs it."""

from collections.abc import Collection, Sequence

from turnkeeper_server.db.postgres import CHANNEL
from turnkeeper_server.db.sql import Row, Sql, value

_NOW = "(extract(epoch FROM clock_timestamp()) * 1000)::INTEGER"
_FEED_KEPT_MS = 60_000
_WRITERS_LOCK = int.from_bytes(b"TnKpWr")


async def head(db: Sql) -> int:
    return int(await value(db, "SELECT number FROM feed_head"))


async def write_alone(db: Sql) -> int:
    """No other node writes until this transaction ends. Return the head's number."""
    sql = "SELECT number FROM feed_head, pg_advisory_xact_lock(?) FOR UPDATE OF feed_head"
    return int(await value(db, sql, _WRITERS_LOCK))


async def write_beside_others(db: Sql) -> None:
    """Two that want each other's rows would wait for ever, so a wait for a row soon fails."""
    sql = "SELECT pg_advisory_xact_lock_shared(?), set_config('lock_timeout', '50ms', true)"
    await db.rows(sql, _WRITERS_LOCK)


async def feed_after(db: Sql, number: int) -> Sequence[Row]:
    return await db.rows(
        "SELECT number, document FROM feed WHERE number > ? ORDER BY number", number
    )


async def append_to_feed(db: Sql, document: bytes, seen: int) -> tuple[int, Sequence[Row]]:
    """Return the new entry's number, and the entries between `seen` and it.

    No other node commits until this transaction ends. The notification is empty, and only saves
    the other nodes the wait for their next poll.
    """
    sql = f"SELECT number, document, pg_notify('{CHANNEL}', '') FROM append_to_feed(?, ?)"
    *earlier, (number, *_) = await db.rows(sql, document, seen)
    return number, earlier


async def trim_feed(db: Sql) -> None:
    """Rows that another node is deleting are left to it, in case it has hung."""
    await db.run(
        "DELETE FROM feed WHERE number IN (SELECT number FROM feed"
        f" WHERE created_at < {_NOW} - {_FEED_KEPT_MS} FOR UPDATE SKIP LOCKED)"
    )


async def beat(db: Sql, node: str) -> int:
    """Say that this node is alive, and return the database's time."""
    sql = (
        f"INSERT INTO nodes VALUES (?, {_NOW}, {_NOW})"
        f" ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at RETURNING {_NOW}"
    )
    return int(await value(db, sql, node))


async def nodes(db: Sql) -> Sequence[Row]:
    """Each one's id, its age, and how long it has been silent."""
    return await db.rows(f"SELECT id, {_NOW} - started_at, {_NOW} - seen_at FROM nodes")


async def database_uptime(db: Sql) -> int:
    started_at = "(extract(epoch FROM pg_postmaster_start_time()) * 1000)::INTEGER"
    return int(await value(db, f"SELECT {_NOW} - {started_at}"))


async def expel(db: Sql, node_ids: Collection[str]) -> None:
    """End their connections, which frees any lock that they hold, and forget them."""
    await db.rows(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE usename = current_user AND application_name IN ?",
        [f"turnkeeper {each}" for each in node_ids],
    )
    await forget(db, node_ids)


async def forget(db: Sql, node_ids: Collection[str]) -> None:
    await db.run("DELETE FROM nodes WHERE id IN ?", [*node_ids])
