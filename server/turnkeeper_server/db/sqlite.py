"""SQLite: readers on threads and a writer in a process, so the event loop never waits on disk."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

from turnkeeper_server.db import disk_space, schema
from turnkeeper_server.db.data_steps import DATA_STEPS
from turnkeeper_server.db.database import A, Change, Query, T
from turnkeeper_server.db.sql import Sql, value
from turnkeeper_server.db.sqlite_connection import Statement, connect, transaction
from turnkeeper_server.db.sqlite_sql import SqliteSql, SqliteWrites
from turnkeeper_server.db.writer import Writer
from turnkeeper_server.errors import StartupError

APPLICATION_ID = int.from_bytes(b"TnKp")

_OLDEST_SQLITE = (3, 33)  # For UPDATE FROM.
_READERS = 4
_CACHE_KIB_A_POOL = 32_768


class Sqlite:
    """Commits read through `for_commits`, so that no caller's long query is ever ahead of them."""

    def __init__(
        self, path: Path, for_commits: "_Readers", others: "_Readers", writer: Writer
    ) -> None:
        self.for_commits = for_commits
        self.read = self.read_snapshot = others.read
        self.writer = writer
        self._file = str(path)

    @classmethod
    @asynccontextmanager
    async def opened(cls, path: Path, locks: Sequence[int] = ()) -> AsyncIterator["Sqlite"]:
        migrate(path, schema.bundled_migrations())
        with closing(_Readers(path, 1)) as for_commits, closing(_Readers(path, _READERS)) as others:
            disk_space.reserve_wal(str(path))
            async with Writer.started(path, locks) as writer:
                yield cls(path, for_commits, others, writer)

    async def write(self, change: Change[A], *args: A.args, **kwargs: A.kwargs) -> None:
        await self.writer.send(script_of(change, *args, **kwargs), keeps_reserve=False)

    async def spare_bytes(self) -> int:
        async def measure(db: Sql) -> int:
            return disk_space.spare_bytes(self._file, await value(db, disk_space.BYTES_IN_USE))

        return await self.read(measure)


class _Readers:
    """As many connections as threads."""

    def __init__(self, path: Path, size: int) -> None:
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="sqlite")
        # The one used last is taken first, since its page cache is warm.
        self._idle = [connect(path, _CACHE_KIB_A_POOL // size) for _ in range(size)]

    async def read(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, self._transact, lambda db: query(db, *args, **kwargs)
        )

    def close(self) -> None:
        self._threads.shutdown()
        for db in self._idle:
            db.close()

    def _transact(self, work: Callable[[Sql], Coroutine[Any, Any, T]]) -> T:
        db = self._idle.pop()
        try:
            with transaction(db, "BEGIN"):
                return _run_now(work(SqliteSql(db)))
        finally:
            self._idle.append(db)


def script_of(change: Change[A], *args: A.args, **kwargs: A.kwargs) -> list[Statement]:
    script: list[Statement] = []
    _run_now(change(SqliteWrites(script.append), *args, **kwargs))
    return script


def _run_now(query: Coroutine[Any, Any, T]) -> T:
    """Nothing that it awaits ever suspends, so one step takes it to its end."""
    try:
        query.send(None)
    except StopIteration as ended:
        result: T = ended.value
        return result
    raise AssertionError("a query may await only its `Sql`")


def migrate(path: Path, migrations: Sequence[str]) -> None:
    """Make or upgrade the database, each step all or nothing. Leave any other file as it is."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StartupError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and Turnkeeper needs 3.33 or later. "
            "Upgrade the system's SQLite, or use a Python that brings its own."
        )
    try:
        if not path.exists():
            path.touch(mode=0o600)
        steps = schema.still_to_run(path, stored_version(path), migrations)
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = FULL")
            db.create_function("unhex", 1, bytes.fromhex)  # SQLite has it only from 3.41 on.
            for number, for_both in steps:
                script = schema.without_parts_for("PostgreSQL", for_both)
                db.executescript(
                    f"BEGIN IMMEDIATE; {script}; PRAGMA application_id = {APPLICATION_ID};"
                    f"PRAGMA user_version = {number};"
                )
                if step := DATA_STEPS.get(number):
                    _run_now(step(SqliteSql(db)))
                db.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        raise StartupError(f"can't open the database {path}: {error}") from error


def stored_version(path: Path) -> int:
    # Read-only, because closing a writable connection would fold the WAL into the file.
    with closing(connect_read_only(path)) as db:
        [application_id] = db.execute("PRAGMA application_id").fetchone()
        [version] = db.execute("PRAGMA user_version").fetchone()
        has_tables = db.execute("SELECT 1 FROM sqlite_master").fetchone()
    if has_tables and application_id != APPLICATION_ID:
        raise StartupError(f"{path} is not a Turnkeeper database. It was not changed.")
    return int(version)


def connect_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, isolation_level=None)
