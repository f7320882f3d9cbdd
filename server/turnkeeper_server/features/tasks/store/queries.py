"""The SQL that reads tasks, runs and webhooks."""

from collections.abc import Collection, Iterable

from turnkeeper_protocol.tasks import Reports, TaskList
from turnkeeper_server.db.sql import Sql, decode, every, newest_first, one, those_given, value
from turnkeeper_server.features.notifications.model import DeliveryRecord
from turnkeeper_server.features.sessions.store.queries import Position
from turnkeeper_server.features.tasks.model import Run, Task, TaskSettings


async def board(db: Sql) -> tuple[TaskSettings, list[Run], list[Task]]:
    """The book, the runs that hold a slot, and the tasks that are due."""
    return (
        await _book(db),
        await every(db, Run, "SELECT document FROM runs WHERE slot >= 0"),
        await every(db, Task, "SELECT document FROM tasks WHERE due_at IS NOT NULL"),
    )


async def part_of_board(
    db: Sql, run_ids: Collection[str], keys: Collection[str]
) -> tuple[TaskSettings, list[Run], list[Task]]:
    """As `board`, of these runs and tasks alone."""
    runs = "SELECT document FROM runs WHERE id IN ? AND slot >= 0"
    due = "SELECT document FROM tasks WHERE key IN ? AND due_at IS NOT NULL"
    return (
        await _book(db),
        await every(db, Run, runs, [*run_ids]),
        await every(db, Task, due, [*keys]),
    )


async def _book(db: Sql) -> TaskSettings:
    return await one(db, TaskSettings, "SELECT document FROM task_book") or TaskSettings()


async def task(db: Sql, key: str) -> Task | None:
    return await one(db, Task, "SELECT document FROM tasks WHERE key = ?", key)


async def body(db: Sql, task_id: str) -> str | None:
    stored = await value(db, "SELECT body FROM task_bodies WHERE task_id = ?", task_id)
    return stored.decode() if stored else None


async def tasks_to_wake(db: Sql, now: int, limit: int) -> list[Task]:
    sql = "SELECT document FROM tasks WHERE wake_at <= ? ORDER BY wake_at LIMIT ?"
    return await every(db, Task, sql, now, limit)


async def changed_after(db: Sql, moment: int, limit: int) -> list[Task]:
    sql = "SELECT document FROM tasks WHERE updated_at > ? ORDER BY updated_at LIMIT ?"
    return await every(db, Task, sql, moment, limit)


async def has_run(db: Sql, task_id: str, cron_time: int | None) -> bool:
    sql = "SELECT 1 FROM runs WHERE task_id = ? AND cron_time = ?"
    return bool(await db.rows(sql, task_id, cron_time))


async def next_wake(db: Sql) -> int | None:
    when: int | None = await value(db, "SELECT min(wake_at) FROM tasks WHERE wake_at IS NOT NULL")
    return when


async def keys_of(db: Sql, name: str) -> list[str]:
    """These may include a task whose editor only has a longer name."""
    sql = "SELECT key FROM tasks WHERE owner = ? OR creator = ? OR instr(editors, ?) > 0"
    rows = await db.rows(sql, name, name, name)
    return [key for [key] in rows]


async def armed_keys(db: Sql) -> list[str]:
    sql = "SELECT key FROM tasks WHERE wake_at IS NOT NULL OR due_at IS NOT NULL"
    return [key for [key] in await db.rows(sql)]


async def task_page(db: Sql, owner: str | None, only: TaskList, after: Position) -> list[Task]:
    conditions, params = _matching(owner, only)
    sql = f"SELECT document FROM tasks {newest_first(conditions)}"
    return await every(db, Task, sql, *after, *params, only.limit)


async def task_count(db: Sql, owner: str | None, only: TaskList) -> int:
    conditions, params = _matching(owner, only)
    return int(await value(db, f"SELECT count(*) FROM tasks WHERE 1 = 1{conditions}", *params))


def _matching(owner: str | None, only: TaskList) -> tuple[str, Iterable[object]]:
    return those_given(
        {
            "archived <= ?": only.archived,
            "owner = ?": owner,
            "status = ?": only.status,
            "workspace = ?": only.workspace,
            "instr(searchable, ?) > 0": only.search and only.search.casefold(),
        }
    )


async def run_page(db: Sql, task_id: str, after: Position, limit: int) -> list[Run]:
    sql = (
        "SELECT document FROM runs WHERE task_id = ? AND (started_at, id) < (?, ?)"
        " ORDER BY started_at DESC, id DESC LIMIT ?"
    )
    return await every(db, Run, sql, task_id, *after, limit)


async def run_with_reports(db: Sql, run_id: str) -> tuple[Run, Reports | None] | None:
    sql = (
        "SELECT runs.document, reports.document FROM runs LEFT JOIN reports ON run_id = id"
        " WHERE id = ?"
    )
    for run, reports in await db.rows(sql, run_id):
        return decode(run, Run), decode(reports, Reports) if reports else None
    return None


async def unfiled_runs(db: Sql) -> list[str]:
    return [run_id for [run_id] in await db.rows("SELECT run_id FROM unfiled_runs")]


async def secret(db: Sql, owner: str) -> str | None:
    stored: str | None = await value(
        db, "SELECT secret FROM webhook_secrets WHERE owner = ?", owner
    )
    return stored


async def signing_secrets(db: Sql, owner: str, now: int) -> list[str]:
    sql = (
        "SELECT secret, CASE WHEN previous_until > ? THEN previous END"
        " FROM webhook_secrets WHERE owner = ?"
    )
    return [each for row in await db.rows(sql, now, owner) for each in row if each]


async def standing_answer(db: Sql, delivery: DeliveryRecord, now: int) -> DeliveryRecord | None:
    """Another to the same address, whose answer was to stop, or to wait until after now."""
    sql = (
        "SELECT document FROM deliveries WHERE state != 'delivered' AND dismissed = 0"
        " AND host = ? AND owner = ? AND json_extract(CAST(document AS TEXT), '$.url') = ?"
        " AND CAST(json_extract(CAST(document AS TEXT), '$.quiet_until') AS INTEGER) > ? LIMIT 1"
    )
    return await one(db, DeliveryRecord, sql, delivery.host, delivery.owner, delivery.url, now)


async def next_delivery(db: Sql, busy_hosts: Collection[str], now: int) -> DeliveryRecord | None:
    sql = (
        "SELECT document FROM deliveries WHERE next_attempt_at IS NOT NULL AND NOT (host IN ?)"
        " AND host NOT IN (SELECT host FROM deliveries WHERE leased_until > ?)"
        " ORDER BY next_attempt_at, id LIMIT 1"
    )
    return await one(db, DeliveryRecord, sql, [*busy_hosts], now)


async def first_lease_end(db: Sql, now: int) -> int | None:
    sql = "SELECT min(leased_until) FROM deliveries WHERE leased_until > ?"
    when: int | None = await value(db, sql, now)
    return when


async def delivery_page(
    db: Sql, owner: str | None, state: str | None, after: Position, limit: int
) -> list[DeliveryRecord]:
    conditions, params = those_given({"owner = ?": owner, "state = ?": state})
    sql = f"SELECT document FROM deliveries {newest_first(conditions)}"
    return await every(db, DeliveryRecord, sql, *after, *params, limit)
