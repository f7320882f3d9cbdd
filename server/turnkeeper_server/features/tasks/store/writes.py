"""The SQL that writes tasks, runs and webhooks."""

from collections.abc import Collection

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Sql, write_all
from turnkeeper_server.features.notifications.model import DeliveryRecord
from turnkeeper_server.features.tasks.model import Run, Task
from turnkeeper_server.store.changes import TaskChanges

_SECRETS_OVERLAP_MS = 24 * 3600 * 1000
_DELIVERIES_KEPT_MS = 30 * 24 * 3600 * 1000


async def commit(db: Sql, changes: TaskChanges, now: int) -> None:
    if book := changes.book:
        # Every change to a task or a run raises it, so this one comparison guards them all.
        await write_all(
            db,
            "INSERT INTO task_book {rows} ON CONFLICT (only_row) DO UPDATE SET"
            " version = excluded.version, document = excluded.document"
            " WHERE task_book.version = excluded.version - 1",
            [(1, book.version, encode(book))],
        )
        await _write_tasks(db, changes)
        await _write_runs(db, changes)
    await db.write(
        "INSERT INTO webhook_secrets {rows}"
        " ON CONFLICT (owner) DO UPDATE SET secret = excluded.secret,"
        " previous = webhook_secrets.secret, previous_until = excluded.previous_until",
        [(*each, None, now + _SECRETS_OVERLAP_MS) for each in changes.secrets.items()],
    )
    # A node that stalled in mid-attempt mustn't undo another's delivery.
    await db.write(
        "INSERT INTO deliveries {rows} ON CONFLICT (id) DO UPDATE SET state = excluded.state,"
        " next_attempt_at = excluded.next_attempt_at, document = excluded.document,"
        " leased_until = NULL WHERE deliveries.state = 'pending'",
        [
            (p.id, p.owner, p.host, p.created_at, p.state, p.next_attempt_at, encode(p), None, 0)
            for p in changes.deliveries.values()
        ],
    )
    if changes.dismissed_deliveries:
        sql = "UPDATE deliveries SET dismissed = 1 WHERE id IN ?"
        await db.run(sql, [*changes.dismissed_deliveries])


async def lease_delivery(db: Sql, delivery: DeliveryRecord, now: int, until: int) -> bool:
    """False if another node has this attempt, or has made it."""
    sql = (
        "UPDATE deliveries SET leased_until = ?"
        " WHERE id = ? AND next_attempt_at = ? AND coalesce(leased_until, 0) <= ?"
    )
    return bool(await db.run(sql, until, delivery.id, delivery.next_attempt_at, now))


async def mark_filed(db: Sql, run_ids: Collection[str]) -> None:
    await db.run("DELETE FROM unfiled_runs WHERE run_id IN ?", [*run_ids])


async def sweep_deliveries(db: Sql, now: int) -> None:
    """One that was never delivered stays until someone has dismissed it."""
    sql = (
        "DELETE FROM deliveries WHERE created_at < ?"
        " AND (state = 'delivered' OR (state = 'failed' AND dismissed = 1))"
    )
    await db.run(sql, now - _DELIVERIES_KEPT_MS)


async def _write_tasks(db: Sql, changes: TaskChanges) -> None:
    # Deletions go first, since a key may be used again in the same commit.
    if changes.deleted:
        await db.run("DELETE FROM tasks WHERE id IN ?", [*changes.deleted])
    await db.write(
        "INSERT INTO tasks {rows} ON CONFLICT (id) DO UPDATE SET status = excluded.status,"
        " archived = excluded.archived, workspace = excluded.workspace,"
        " searchable = excluded.searchable, due_at = excluded.due_at, wake_at = excluded.wake_at,"
        " skipped_at = excluded.skipped_at, updated_at = excluded.updated_at,"
        " document = excluded.document, needs_a_person = excluded.needs_a_person,"
        " editors = excluded.editors",
        [*map(_task_row, changes.tasks.values())],
    )
    await db.write(
        "INSERT INTO task_bodies {rows} ON CONFLICT (task_id) DO UPDATE SET body = excluded.body",
        [(task_id, body.encode()) for task_id, body in changes.bodies.items()],
    )


def _task_row(task: Task) -> tuple[object, ...]:
    fixed = task.id, task.key, task.owner, task.creator, task.created_at
    searchable = f"{task.key}\n{task.heading}".casefold()
    listing = task.status, task.archived_at is not None, task.workspace, searchable
    times = task.due_at, task.wake_at, task.skipped_at, task.updated_at
    return *fixed, *listing, *times, encode(task), task.needs_a_person, "\n".join(task.editors)


async def _write_runs(db: Sql, changes: TaskChanges) -> None:
    await db.write(
        "INSERT INTO runs {rows} ON CONFLICT (id) DO UPDATE SET ended_at = excluded.ended_at,"
        " slot = excluded.slot, lane = excluded.lane, document = excluded.document",
        # Those that give up a slot go before those that take it.
        [*map(_run_row, sorted(changes.runs.values(), key=lambda run: run.slot is not None))],
    )
    reports = [(run_id, encode(each)) for run_id, each in changes.reports.items()]
    await db.write(
        "INSERT INTO reports {rows}"
        " ON CONFLICT (run_id) DO UPDATE SET document = excluded.document",
        reports,
    )
    await db.write(
        "INSERT INTO unfiled_runs {rows} ON CONFLICT DO NOTHING", [*zip(changes.unfiled)]
    )
    settled = {run.task_id for run in changes.runs.values() if run.slot is None}
    if task_ids := settled.union(changes.deleted):
        await db.run(
            "DELETE FROM runs WHERE task_id IN ? AND slot IS NULL"
            " AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = runs.task_id)",
            [*task_ids],
        )


def _run_row(run: Run) -> tuple[object, ...]:
    lane = run.lane if run.slot is not None else None
    times = run.cron_time, run.started_at, run.ended_at
    return run.id, run.task_id, run.owner, *times, run.slot, lane, encode(run)
