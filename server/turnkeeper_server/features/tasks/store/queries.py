"""The SQL that reads tasks and runs."""

from collections.abc import Collection, Set
from itertools import accumulate
from typing import NamedTuple

from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.tasks import Reports, TaskGet, TaskList
from turnkeeper_server.db.sql import (
    NEWEST,
    Position,
    Sql,
    decode,
    every,
    newest_first,
    one,
    those_given,
    value,
)
from turnkeeper_server.features.tasks.model import Run, Task, TaskSettings

_IS_OWN = "owner = ?"
_IS_SHARED = "id IN (SELECT task_id FROM task_grants WHERE name = ?)"


async def task_queue(db: Sql) -> tuple[TaskSettings, list[Run], list[Task]]:
    """The settings, the runs that hold a slot, and the tasks that are due."""
    return (
        await settings(db),
        await every(db, Run, "SELECT document FROM runs WHERE slot >= 0"),
        await every(db, Task, "SELECT document FROM tasks WHERE due_at IS NOT NULL"),
    )


async def part_of_task_queue(
    db: Sql, run_ids: Collection[str], keys: Collection[str]
) -> tuple[TaskSettings, list[Run], list[Task]]:
    """As `task_queue`, of these runs and tasks alone."""
    runs = "SELECT document FROM runs WHERE id IN ? AND slot >= 0"
    due = "SELECT document FROM tasks WHERE key IN ? AND due_at IS NOT NULL"
    return (
        await settings(db),
        await every(db, Run, runs, [*run_ids]),
        await every(db, Task, due, [*keys]),
    )


async def settings(db: Sql) -> TaskSettings:
    return await one(db, TaskSettings, "SELECT document FROM task_book") or TaskSettings()


async def task(db: Sql, key: str) -> Task | None:
    return await one(db, Task, "SELECT document FROM tasks WHERE key = ?", key)


async def tasks(db: Sql, keys: Collection[str]) -> list[Task]:
    return await every(db, Task, "SELECT document FROM tasks WHERE key IN ?", [*keys])


async def body_size(db: Sql, task_id: str) -> int:
    return await value(db, "SELECT length(body) FROM task_bodies WHERE task_id = ?", task_id) or 0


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


async def keys_of(db: Sql, names: Set[str], after: str, limit: int) -> tuple[list[str], str | None]:
    """It looks at only so many tasks. If there are more, it also returns the last key looked at."""
    sql = "SELECT key, owner, creator, editors FROM tasks WHERE key > ? ORDER BY key LIMIT ?"
    rows = await db.rows(sql, after, scanned := 20 * limit)
    keys = [
        key
        for key, owner, creator, editors in rows
        if not names.isdisjoint([owner, creator, *editors.split("\n")])
    ]
    if len(keys) > limit:
        return keys[:limit], keys[limit - 1]
    return keys, rows[-1][0] if len(rows) == scanned else None


async def armed_keys(db: Sql) -> list[str]:
    sql = "SELECT key FROM tasks WHERE wake_at IS NOT NULL OR due_at IS NOT NULL"
    return [key for [key] in await db.rows(sql)]


class FoundTasks(NamedTuple):
    """`total` counts all that match. Any `bodies` go on until they alone would overfill a page."""

    settings: TaskSettings
    tasks: list[Task]
    total: int
    bodies: dict[str, str]


async def task_page(db: Sql, reader: str | None, only: TaskList, after: Position) -> FoundTasks:
    filters = {
        "archived <= ?": only.archived,
        "status = ?": only.status,
        "workspace = ?": only.workspace,
        "instr(searchable, ?) > 0": only.search and only.search.casefold(),
    }
    tasks: list[Task] = []
    total = 0
    # Own and shared tasks are read apart, so that each query has an index.
    for whose in (_IS_OWN, _IS_SHARED) if reader else (_IS_OWN,):
        conditions, params = those_given({whose: reader} | filters)
        conditions += " AND in_review = 1" if only.in_review else ""
        page = f"SELECT document FROM tasks {newest_first(conditions)}"
        tasks += await every(db, Task, page, *after, *params, only.limit)
        total += await value(db, f"SELECT count(*) FROM tasks WHERE 1 = 1{conditions}", *params)
    tasks = sorted(tasks, key=lambda each: (each.created_at, each.id), reverse=True)[: only.limit]
    bodies = await _bodies(db, [each.id for each in tasks]) if only.bodies else {}
    return FoundTasks(await settings(db), tasks, total, bodies)


async def _bodies(db: Sql, task_ids: list[str]) -> dict[str, str]:
    of_these = "FROM task_bodies WHERE task_id IN ?"
    rows = await db.rows(f"SELECT task_id, length(body) {of_these}", task_ids)
    sizes = {row[0]: row[1] for row in rows}
    sizes_before = accumulate((sizes[each] for each in task_ids), initial=0)
    wanted = [
        each
        for each, before in zip(task_ids, sizes_before, strict=False)
        if before <= LIMITS.page_bytes
    ]
    rows = await db.rows(f"SELECT task_id, body {of_these}", wanted)
    return {task_id: body.decode() for task_id, body in rows}


async def runs_of(db: Sql, task_id: str, after: Position, limit: int) -> list[Run]:
    sql = (
        "SELECT document FROM runs WHERE task_id = ? AND (started_at, id) < (?, ?)"
        " ORDER BY started_at DESC, id DESC LIMIT ?"
    )
    return await every(db, Run, sql, task_id, *after, limit)


async def run_page(db: Sql, task_id: str, after: Position, limit: int) -> list[Run]:
    runs = await runs_of(db, task_id, after, limit + 1)
    return [each for each in runs if not each.is_tentative][:limit]


async def reports_of(db: Sql, run_ids: list[str]) -> dict[str, Reports]:
    rows = await db.rows("SELECT run_id, document FROM reports WHERE run_id IN ?", run_ids)
    return {run_id: decode(document, Reports) for run_id, document in rows}


async def run_with_reports(db: Sql, run_id: str) -> tuple[Run, Reports | None] | None:
    sql = (
        "SELECT runs.document, reports.document FROM runs LEFT JOIN reports ON run_id = id"
        " WHERE id = ?"
    )
    for run, reports in await db.rows(sql, run_id):
        return decode(run, Run), decode(reports, Reports) if reports else None
    return None


class TaskInFull(NamedTuple):
    """`reports` are those of the run that was asked for, or else of the latest."""

    task: Task
    settings: TaskSettings
    body: str
    runs: list[Run]
    has_the_run: bool
    reports: Reports | None


async def task_in_full(db: Sql, wanted: TaskGet, runs: int) -> TaskInFull | None:
    if not (found := await task(db, wanted.key)):
        return None
    run_id = wanted.execution_id or (found.recent[-1].id if found.recent else "")
    run, reports = await run_with_reports(db, run_id.lower()) or (None, None)
    return TaskInFull(
        found,
        await settings(db),
        await body(db, found.id) or "",
        await run_page(db, found.id, NEWEST, runs),
        bool(run and run.task_id == found.id),
        reports,
    )
