"""The SQL that writes tasks and runs."""

from dataclasses import dataclass, field

from turnkeeper_protocol.tasks import Reports
from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Writes, insert, upsert
from turnkeeper_server.features.tasks.model import Run, Task, TaskSettings


@dataclass(slots=True)
class TaskChanges:
    """Tasks are by id. The version of `settings` rises with any change to a task or a run."""

    settings: TaskSettings | None = None
    tasks: dict[str, Task] = field(default_factory=dict)
    # Their keys, by id.
    deleted: dict[str, str] = field(default_factory=dict)
    # The ids of those whose grants have changed.
    regranted: set[str] = field(default_factory=set)
    bodies: dict[str, bytes] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    deleted_runs: set[str] = field(default_factory=set)
    reports: dict[str, Reports] = field(default_factory=dict)


async def write_changes(db: Writes, changes: TaskChanges) -> None:
    if settings := changes.settings:
        # The table `task_book` holds the settings in its one row.
        row = {"only_row": 1, "version": settings.version, "document": encode(settings)}
        await upsert(db, "task_book", "only_row", [row], versioned=True)
        await _write_tasks(db, changes)
        await _write_runs(db, changes)


async def _write_tasks(db: Writes, changes: TaskChanges) -> None:
    # Deletions go first, since a key may be used again in the same commit.
    if changes.deleted:
        await db.run("DELETE FROM tasks WHERE id IN ?", [*changes.deleted])
    fixed = ("key", "owner", "creator", "created_at")
    await upsert(db, "tasks", "id", [*map(_task_row, changes.tasks.values())], fixed)
    bodies = [{"task_id": id, "body": body} for id, body in changes.bodies.items()]
    await upsert(db, "task_bodies", "task_id", bodies)
    if regranted := [task for id, task in changes.tasks.items() if id in changes.regranted]:
        await db.run("DELETE FROM task_grants WHERE task_id IN ?", [task.id for task in regranted])
        grants = [{"name": name, "task_id": task.id} for task in regranted for name in task.grants]
        await insert(db, "task_grants", grants)


def _task_row(task: Task) -> dict[str, object]:
    copied = (
        *("id", "key", "owner", "creator", "created_at", "updated_at", "status", "workspace"),
        *("due_at", "wake_at", "skipped_at", "needs_a_person", "in_review"),
    )
    return {name: getattr(task, name) for name in copied} | {
        "archived": task.archived_at is not None,
        "searchable": f"{task.key}\n{task.heading}".casefold(),
        "editors": "\n".join(task.editors),
        "document": encode(task),
    }


async def _write_runs(db: Writes, changes: TaskChanges) -> None:
    if changes.deleted_runs:
        await db.run("DELETE FROM runs WHERE id IN ?", [*changes.deleted_runs])
    # Those that give up a slot go before those that take it.
    runs = sorted(changes.runs.values(), key=lambda run: run.slot is not None)
    fixed = ("task_id", "owner", "cron_time", "started_at")
    await upsert(db, "runs", "id", [*map(_run_row, runs)], fixed)
    reports = [{"run_id": id, "document": encode(each)} for id, each in changes.reports.items()]
    await upsert(db, "reports", "run_id", reports)
    if settled := [run.id for run in runs if run.slot is None]:
        await db.run(
            "DELETE FROM runs WHERE id IN ?"
            " AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = runs.task_id)",
            settled,
        )


def _run_row(run: Run) -> dict[str, object]:
    copied = ("id", "task_id", "owner", "cron_time", "started_at", "ended_at", "slot")
    return {name: getattr(run, name) for name in copied} | {
        "lane": run.lane if run.slot is not None else None,
        "document": encode(run),
    }
