"""Tasks and their runs in a transaction."""

from collections.abc import Collection, Iterable, Set

from msgspec.structs import replace

from turnkeeper_protocol.tasks import ConfigFields, Reports
from turnkeeper_protocol.wire import Timestamp
from turnkeeper_server.db.sql import Position, Writes
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.engine.transaction import Key, Store, Transaction
from turnkeeper_server.features.access.store.holdings import Holdings, HoldingStore
from turnkeeper_server.features.tasks.model import Chore, Run, Task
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

    async def written_by(
        self, names: Set[str], after: str, limit: int
    ) -> tuple[list[Task], str | None]:
        """Some of those that come after a key, and the key to go on from if there may be more."""
        keys, last = await self._database.read(queries.keys_of, names, after, limit)
        keys += [task.key for task in self._changes.tasks.values() if task.key not in keys]
        return [task for task in await self.get_all(keys) if names & task.authors], last

    async def get_all(self, keys: Collection[str]) -> list[Task]:
        """Those that exist, with one query."""
        self._latest(await self._database.read(queries.tasks, keys))
        return [task for key in keys if (task := self._by_key.get(key))]

    async def run(self, run_id: str) -> Run | None:
        if run_id in self._changes.runs or run_id in self._changes.deleted_runs:
            return self._changes.runs.get(run_id)
        stored = await self._database.read(queries.run_with_reports, run_id)
        return stored[0] if stored and stored[0].task_id not in self._changes.deleted else None

    async def runs_of(self, task_id: str, before: Position, limit: int) -> list[Run]:
        """Newest first."""
        changes = self._changes
        stored = await self._database.read(
            queries.runs_of, task_id, before, limit + len(changes.deleted_runs)
        )
        runs = {run.id: run for run in stored if run.id not in changes.deleted_runs} | changes.runs
        by_position = {
            (run.started_at, run.id): run for run in runs.values() if run.task_id == task_id
        }
        return [by_position[at] for at in sorted(by_position, reverse=True) if at < before][:limit]

    async def reports(self, run_id: str) -> Reports | None:
        if run_id in self._changes.reports:
            return self._changes.reports[run_id]
        stored = await self._database.read(queries.run_with_reports, run_id)
        return stored[1] if stored else None

    async def body(self, task_id: str) -> str:
        if changed := self._changes.bodies.get(task_id):
            return changed.decode()
        stored = await self._database.read(queries.body, task_id)
        return stored or ""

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
        gone = Holdings(tasks=-1, stored_bytes=-await self._body_size(task.id))
        self.tx[HoldingStore].add(task.owner, gone)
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

    async def save_capped_until(self, until: Timestamp | None) -> None:
        queue = await self._raise_version(revisions=1)
        queue.settings = self._changes.settings = replace(queue.settings, capped_until=until)

    async def save_chores(self, chores: tuple[Chore, ...]) -> None:
        if chores != (await self.queue()).settings.chores:
            queue = await self._raise_version(revisions=0)
            queue.settings = self._changes.settings = replace(queue.settings, chores=chores)

    async def save_body(self, task: Task, body: str, *, is_new: bool = False) -> None:
        """It is stored only together with a change to its task. So are a run's reports."""
        size = len(encoded := body.encode()) - (0 if is_new else await self._body_size(task.id))
        self.tx[HoldingStore].add(task.owner, Holdings(tasks=int(is_new), stored_bytes=size))
        self.edit()._changes.bodies[task.id] = encoded

    def save_reports(self, run_id: str, reports: Reports) -> None:
        self.edit()._changes.reports[run_id] = reports

    async def write(self, db: Writes) -> None:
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

    async def _body_size(self, task_id: str) -> int:
        changed = self._changes.bodies.get(task_id)
        return len(changed) if changed else await self._database.read(queries.body_size, task_id)

    def _latest(self, stored: list[Task]) -> list[Task]:
        return [task for each in stored if (task := self._by_key.setdefault(each.key, each))]

    async def _raise_version(self, *, revisions: int) -> TaskQueue:
        queue = await self.queue()
        self.tx.caches.note_ahead(self.edit()._cache, self.tx)
        settings, is_first = queue.settings, self._changes.settings is None
        queue.settings = self._changes.settings = replace(
            settings, version=settings.version + is_first, revision=settings.revision + revisions
        )
        return queue
