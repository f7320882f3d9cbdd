"""Tasks and their runs in a transaction."""

from collections.abc import Iterable

from msgspec.structs import replace

from turnkeeper_protocol.tasks import ConfigFields, Reports
from turnkeeper_server.db.sql import Sql
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.engine.transaction import Key, Store, Transaction
from turnkeeper_server.features.tasks.model import Run, Task
from turnkeeper_server.features.tasks.rules.task_queue import TaskQueue
from turnkeeper_server.features.tasks.store import queries
from turnkeeper_server.features.tasks.store.writes import TaskChanges, write_changes

# All tasks share one version, and so one key.
_TASKS: Key = ("tasks", "")


class TasksChanged(Notice, frozen=True):
    """Another node has changed these tasks and runs, or the config."""

    keys: set[str]
    runs: set[str]


class _TaskQueueCache(Cache):
    """Transactions change the queue in place. What other nodes change is read when next needed."""

    def __init__(self, notices: NoticeBus) -> None:
        super().__init__(notices)
        notices.on(TasksChanged, self._mark_stale)

    def clear(self) -> None:
        self.queue: TaskQueue | None = None
        self.mark_fresh()

    roll_back = clear

    def mark_fresh(self) -> None:
        self.is_stale = False
        self.stale_keys: set[str] = set()
        self.stale_runs: set[str] = set()

    def _mark_stale(self, changed: TasksChanged) -> None:
        if self.queue:
            self.is_stale = True
            self.stale_keys |= changed.keys
            self.stale_runs |= changed.runs


class TaskStore(Store):
    """Every save goes through the task queue, which is therefore loaded before anything changes."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        tx.read_set.add(_TASKS)
        self._database = tx.database
        self._cache = tx.caches[_TaskQueueCache]
        self._changes = TaskChanges()
        self._by_key: dict[str, Task | None] = {}

    async def queue(self) -> TaskQueue:
        cache, read = self._cache, self._database.read
        if cache.queue is None:
            cache.queue = TaskQueue(*await read(queries.task_queue))
        elif cache.is_stale:
            # Loading it afresh would cost as much as there are due tasks, for each commit.
            stored = await read(queries.part_of_task_queue, cache.stale_runs, cache.stale_keys)
            cache.queue.replace_part(cache.stale_runs, cache.stale_keys, *stored)
            cache.mark_fresh()
        return cache.queue

    async def get(self, key: str) -> Task | None:
        if key not in self._by_key:
            self._by_key[key] = await self._database.read(queries.task, key)
        return self._by_key[key]

    async def to_wake(self, now: int, limit: int) -> list[Task]:
        """They may have been changed since they were stored, and be due no longer."""
        return self._latest(await self._database.read(queries.tasks_to_wake, now, limit))

    async def from_the_future(self, now: int, limit: int) -> list[Task]:
        """Those last changed at a time that the clock has since gone back from."""
        return self._latest(await self._database.read(queries.changed_after, now, limit))

    async def has_run(self, task_id: str, cron_time: int | None) -> bool:
        return await self._database.read(queries.has_run, task_id, cron_time)

    async def keys_of(self, name: str) -> set[str]:
        changed = {t.key for t in self._changes.tasks.values() if name in t.authors}
        return changed.union(await self._database.read(queries.keys_of, name))

    async def run(self, run_id: str) -> Run | None:
        if run_id in self._changes.runs or run_id in self._changes.deleted_runs:
            return self._changes.runs.get(run_id)
        stored = await self._database.read(queries.run_with_reports, run_id)
        return stored[0] if stored and stored[0].task_id not in self._changes.deleted else None

    async def sessions_of(self, task_id: str) -> list[str]:
        """The ids of the sessions of all its runs."""
        changed = {run.session_id for run in self._changes.runs.values() if run.task_id == task_id}
        return sorted(changed.union(await self._database.read(queries.sessions_of, task_id)))

    async def reports(self, run_id: str) -> Reports | None:
        if run_id in self._changes.reports:
            return self._changes.reports[run_id]
        stored = await self._database.read(queries.run_with_reports, run_id)
        return stored[1] if stored else None

    async def body(self, task_id: str) -> str:
        changed = self._changes.bodies.get(task_id)
        return changed or await self._database.read(queries.body, task_id) or ""

    async def save(self, task: Task) -> int:
        """Return the revision that this change has."""
        queue = await self._raise_version(revisions=1)
        if (before := await self.get(task.key)) and before.grants != task.grants:
            self._changes.regranted.add(task.id)
        self._by_key[task.key] = self._changes.tasks[task.id] = task
        queue.follow(task)
        return queue.settings.revision

    async def delete(self, task: Task) -> int:
        queue = await self._raise_version(revisions=1)
        self._by_key[task.key] = None
        self._changes.tasks.pop(task.id, None)
        self._changes.bodies.pop(task.id, None)
        self._changes.deleted[task.id] = task.key
        queue.withdraw(task.key)
        return queue.settings.revision

    async def save_run(self, run: Run) -> None:
        (await self._raise_version(revisions=0)).follow_run(run)
        self._changes.runs[run.id] = run

    async def delete_run(self, run: Run) -> None:
        (await self._raise_version(revisions=0)).follow_run(replace(run, slot=None))
        self._changes.runs.pop(run.id, None)
        self._changes.deleted_runs.add(run.id)

    async def save_config(self, chosen: ConfigFields) -> None:
        queue = await self._raise_version(revisions=1)
        self._changes.settings = replace(queue.settings, config=chosen)
        queue.adopt(self._changes.settings)

    def save_body(self, task_id: str, body: str) -> None:
        """It is stored only together with a change to its task. So are a run's reports."""
        self.edit()._changes.bodies[task_id] = body

    def save_reports(self, run_id: str, reports: Reports) -> None:
        self.edit()._changes.reports[run_id] = reports

    async def write(self, db: Sql) -> None:
        await write_changes(db, self._changes)

    def write_set(self) -> Iterable[Key]:
        return [_TASKS] if self._changes.settings else ()

    def invalidation(self) -> Notice | None:
        changes = self._changes
        keys = {task.key for task in changes.tasks.values()}.union(changes.deleted.values())
        return (
            TasksChanged(keys, changes.deleted_runs.union(changes.runs))
            if changes.settings
            else None
        )

    def _latest(self, stored: list[Task]) -> list[Task]:
        return [task for each in stored if (task := self._by_key.setdefault(each.key, each))]

    async def _raise_version(self, *, revisions: int) -> TaskQueue:
        queue = await self.queue()
        self.edit()
        settings, is_first = queue.settings, self._changes.settings is None
        queue.settings = self._changes.settings = replace(
            settings, version=settings.version + is_first, revision=settings.revision + revisions
        )
        return queue
