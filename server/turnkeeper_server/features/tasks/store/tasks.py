"""The tasks' side of a transaction: what is stored, under what its jobs have changed."""

from msgspec.structs import replace

from turnkeeper_protocol.tasks import ConfigFields, Reports
from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.features.tasks.model import Run, Task
from turnkeeper_server.features.tasks.rules.task_queue import TaskQueue
from turnkeeper_server.features.tasks.store import queries as task_queries
from turnkeeper_server.store.changes import Changes


class TaskLedger:
    """Every save goes through the board, which is therefore loaded before anything changes."""

    def __init__(self, database: Database, cache: Cache, changes: Changes) -> None:
        self._database = database
        self._cache = cache
        self._changes = changes.tasks
        self._edit = changes.edit
        self._by_key: dict[str, Task | None] = {}

    async def board(self) -> TaskQueue:
        if self._cache.board is None:
            self._cache.board = TaskQueue(*await self._database.read(task_queries.board))
        return self._cache.board

    async def get(self, key: str) -> Task | None:
        if key not in self._by_key:
            self._by_key[key] = await self._database.read(task_queries.task, key)
        return self._by_key[key]

    async def to_wake(self, now: int, limit: int) -> list[Task]:
        """They may have been changed since they were stored, and be due no longer."""
        return self._latest(await self._database.read(task_queries.tasks_to_wake, now, limit))

    async def from_the_future(self, now: int, limit: int) -> list[Task]:
        """Those last changed at a time that the clock has since gone back from."""
        return self._latest(await self._database.read(task_queries.changed_after, now, limit))

    async def has_run(self, task_id: str, cron_time: int | None) -> bool:
        return await self._database.read(task_queries.has_run, task_id, cron_time)

    async def keys_of(self, name: str) -> set[str]:
        changed = {t.key for t in self._changes.tasks.values() if name in t.authors}
        return changed.union(await self._database.read(task_queries.keys_of, name))

    async def run(self, run_id: str) -> Run | None:
        if run_id in self._changes.runs:
            return self._changes.runs[run_id]
        stored = await self._database.read(task_queries.run_with_reports, run_id)
        return stored[0] if stored and stored[0].task_id not in self._changes.deleted else None

    async def reports(self, run_id: str) -> Reports | None:
        if run_id in self._changes.reports:
            return self._changes.reports[run_id]
        stored = await self._database.read(task_queries.run_with_reports, run_id)
        return stored[1] if stored else None

    async def body(self, task_id: str) -> str:
        changed = self._changes.bodies.get(task_id)
        return changed or await self._database.read(task_queries.body, task_id) or ""

    async def secret(self, owner: str) -> str | None:
        changed = self._changes.secrets.get(owner)
        return changed or await self._database.read(task_queries.secret, owner)

    async def save(self, task: Task) -> int:
        """Return the revision that this change has."""
        board = await self._touch_book(revisions=1)
        self._by_key[task.key] = self._changes.tasks[task.id] = task
        board.follow(task)
        return board.book.revision

    async def delete(self, task: Task) -> int:
        board = await self._touch_book(revisions=1)
        self._by_key[task.key] = None
        self._changes.tasks.pop(task.id, None)
        self._changes.bodies.pop(task.id, None)
        self._changes.deleted[task.id] = task.key
        board.withdraw(task.key)
        return board.book.revision

    async def save_run(self, run: Run) -> None:
        (await self._touch_book(revisions=0)).follow_run(run)
        self._changes.runs[run.id] = run

    async def save_config(self, chosen: ConfigFields) -> None:
        board = await self._touch_book(revisions=1)
        self._changes.book = replace(board.book, config=chosen)
        board.adopt(self._changes.book)

    def _latest(self, stored: list[Task]) -> list[Task]:
        return [task for each in stored if (task := self._by_key.setdefault(each.key, each))]

    async def _touch_book(self, *, revisions: int) -> TaskQueue:
        board = await self.board()
        self._edit()
        book, is_first = board.book, self._changes.book is None
        board.book = self._changes.book = replace(
            book, version=book.version + is_first, revision=book.revision + revisions
        )
        return board
