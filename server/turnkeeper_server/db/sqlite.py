"""SQLite: one writer and a few readers, on threads so that the event loop never waits on disk."""

import asyncio
import sqlite3
from base64 import b64decode
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db import schema
from turnkeeper_server.db.data_steps import DATA_STEPS
from turnkeeper_server.db.database import A, Database, Query, T
from turnkeeper_server.db.disk_space import WAL_BYTES, reserve_wal
from turnkeeper_server.db.errors import Conflict, DiskFull, StorageError
from turnkeeper_server.db.sql import Row, Sql
from turnkeeper_server.errors import StartupError

APPLICATION_ID = int.from_bytes(b"TnKp")

_OLDEST_SQLITE = (3, 33)  # For UPDATE FROM.
_BUSY_TIMEOUT_S = 2.0
_READERS = 4
_CACHE_KIB_A_POOL = 32_768
_ROWS_A_STATEMENT = 64
_PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",  # On macOS nothing less reaches the disk.
    "foreign_keys = ON",
    "temp_store = MEMORY",  # Or each statement of many rows writes an undo file.
    "wal_autocheckpoint = 2048",  # Pages. A page that changed many times is then copied once.
    f"journal_size_limit = {WAL_BYTES}",
)


class Sqlite:
    """Commits read through `for_commits`, so that no caller's long query is ever ahead of them."""

    def __init__(self, path: Path) -> None:
        migrate(path, schema.bundled_migrations())
        writer = _Pool(path, "BEGIN IMMEDIATE", 1)
        self._pools = writer, _Pool(path, "BEGIN", 1), _Pool(path, "BEGIN", _READERS)
        reserve_wal(path)
        self.path = path
        self.for_commits: Database = _View(self._pools[1], writer)
        self.for_callers: Database = _View(self._pools[2], writer)

    def close(self) -> None:
        for pool in self._pools:
            pool.close()


class _View:
    """A `Database` that reads through one pool and writes through another."""

    def __init__(self, readers: "_Pool", writer: "_Pool") -> None:
        self._readers = readers
        self._writer = writer

    async def read(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        return await self._readers.run(lambda db: query(db, *args, **kwargs))

    read_snapshot = read

    async def write(self, change: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        return await self._writer.run(lambda db: change(db, *args, **kwargs))


class _Pool:
    """As many connections as threads."""

    def __init__(self, path: Path, begin: str, size: int) -> None:
        self._begin = begin
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="sqlite")
        # The one used last is taken first, since its page cache is warm.
        self._idle = [connect(path) for _ in range(size)]
        for db in self._idle:
            db.execute(f"PRAGMA cache_size = -{_CACHE_KIB_A_POOL // size}")

    def run(self, work: Callable[[Sql], Coroutine[Any, Any, T]]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, self._transact, work)

    def close(self) -> None:
        self._threads.shutdown()
        for db in self._idle:
            db.close()

    def _transact(self, work: Callable[[Sql], Coroutine[Any, Any, T]]) -> T:
        db = self._idle.pop()
        try:
            with transaction(db, self._begin) as sql:
                return _run_now(work(sql))
        finally:
            self._idle.append(db)


def _run_now(query: Coroutine[Any, Any, T]) -> T:
    """Nothing that it awaits ever suspends, so one step takes it to its end."""
    try:
        query.send(None)
    except StopIteration as ended:
        result: T = ended.value
        return result
    raise AssertionError("a query may await only its `Sql`")


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(
        path,
        timeout=_BUSY_TIMEOUT_S,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=512,
    )
    for pragma in _PRAGMAS:
        db.execute(f"PRAGMA {pragma}")
    db.create_function("from_base64", 1, b64decode, deterministic=True)
    return db


@contextmanager
def transaction(db: sqlite3.Connection, begin: str) -> Iterator[Sql]:
    try:
        db.execute(begin)
        with db:
            yield _Sql(db)
    except sqlite3.IntegrityError as error:
        raise Conflict(str(error)) from error
    except (sqlite3.DatabaseError, OSError) as error:
        is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        raise (DiskFull if is_full else StorageError)(str(error)) from error


class _Sql:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    async def rows(self, statement: str, *params: object) -> Sequence[Row]:
        return self._execute(statement, params).fetchall()

    async def run(self, statement: str, *params: object) -> int:
        return self._execute(statement, params).rowcount

    async def write(self, statement: str, rows: Sequence[Row], shape: str = "") -> int:
        """Many rows a statement, since `executemany` would wait for the GIL after each row."""
        written = 0
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            chunk = rows[start : start + _ROWS_A_STATEMENT]
            placeholders = ",".join([f"({','.join('?' * len(chunk[0]))})"] * len(chunk))
            sql = statement.format(rows=f"VALUES {placeholders}")
            written += self._db.execute(sql, list(chain.from_iterable(chunk))).rowcount
        return written

    async def documents(self, statement: str, *params: object, max_bytes: int) -> list[bytes]:
        page: list[bytes] = []
        for [document] in self._execute(statement, params):
            max_bytes -= len(document)
            if page and max_bytes < 0:
                break
            page.append(document)
        return page

    async def scan(self, statement: str) -> AsyncIterator[Row]:
        for row in self._db.execute(statement):
            yield row

    def _execute(self, statement: str, params: Sequence[object]) -> sqlite3.Cursor:
        if "IN ?" in statement:
            for items in (each for each in params if isinstance(each, list)):
                # A list goes in as JSON, which spells bytes in base64.
                item = "from_base64(value)" if items and type(items[0]) is bytes else "value"
                statement = statement.replace("IN ?", f"IN (SELECT {item} FROM json_each(?))", 1)
            params = [encode(each).decode() if isinstance(each, list) else each for each in params]
        return self._db.execute(statement, params)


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
                    _run_now(step(_Sql(db)))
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
