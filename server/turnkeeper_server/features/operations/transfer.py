"""Backup, restore and migration: each copies one moment of a database into an empty one.

A backup is a SQLite database, whichever kind it was made from.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from turnkeeper_server.db import schema, sqlite
from turnkeeper_server.db.drafts import draft_folder
from turnkeeper_server.db.errors import Conflict, StorageError
from turnkeeper_server.db.postgres_sql import PostgresSql
from turnkeeper_server.db.sql import Row, Sql
from turnkeeper_server.db.sqlite_connection import connect, transaction
from turnkeeper_server.db.sqlite_sql import SqliteSql
from turnkeeper_server.errors import StartupError
from turnkeeper_server.features.operations.workload import Workload, workload

_ROWS_A_WRITE = 500
_BYTES_A_WRITE = 8 * 2**20


async def copy(source: Path | str, target: Path | str) -> Workload:
    """All or nothing. Return how much unfinished work it holds."""
    # Twice, so that a source on PostgreSQL doesn't take the target's failures for its own.
    async with _explained(), _reading(source) as reader, _explained(), _writing(target) as writer:
        for table in schema.data_tables():
            async for rows in _in_batches(reader.scan(f"SELECT * FROM {table}")):
                await writer.write(f"INSERT INTO {table} {{rows}}", rows)
        return await workload(writer)


async def require_empty(target: Path | str) -> None:
    """Refuse now a target that `copy` would."""
    if isinstance(target, Path):
        _refuse_taken(target)
    else:
        async with _explained(), _writing(target):
            pass


@asynccontextmanager
async def _explained() -> AsyncIterator[None]:
    try:
        yield
    except (StorageError, Conflict, sqlite3.Error, OSError, ValueError) as error:
        raise StartupError(f"nothing was copied: {error}") from error


async def _in_batches(rows: AsyncIterator[Row]) -> AsyncIterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    async for row in rows:
        batch.append(row)
        size += sum(len(value) for value in row if isinstance(value, bytes))
        if len(batch) == _ROWS_A_WRITE or size > _BYTES_A_WRITE:
            yield batch
            batch, size = [], 0
    yield batch


@asynccontextmanager
async def _reading(source: Path | str) -> AsyncIterator[Sql]:
    migrations = schema.bundled_migrations()
    if isinstance(source, str):
        from turnkeeper_server.db import postgres

        async with postgres.direct_connection(source) as connection:
            version = await postgres.stored_version(connection)
            if schema.still_to_run("the database", version, migrations):
                raise StartupError(
                    "the database is empty, or in an older format than this release's"
                )
            async with connection.transaction(isolation="repeatable_read", readonly=True):
                yield PostgresSql(connection)
        return
    if not source.is_file() or not (version := sqlite.stored_version(source)):
        raise StartupError(f"there is no Turnkeeper database at {source}")
    with draft_folder(Path(tempfile.gettempdir())) as folder:
        if schema.still_to_run(source, version, migrations):
            source = _upgraded_copy(source, Path(folder, "upgraded.db"), migrations)
        with (
            closing(sqlite.connect_read_only(source)) as db,
            transaction(db, "BEGIN"),
        ):
            yield SqliteSql(db)


def _upgraded_copy(source: Path, copy: Path, migrations: list[str]) -> Path:
    with closing(sqlite.connect_read_only(source)) as old, closing(sqlite3.connect(copy)) as new:
        old.backup(new)
    sqlite.migrate(copy, migrations)
    return copy


@asynccontextmanager
async def _writing(target: Path | str) -> AsyncIterator[Sql]:
    if isinstance(target, str):
        from turnkeeper_server.db import postgres

        async with postgres.direct_connection(target) as connection:
            await postgres.migrate(connection, schema.bundled_migrations())
            async with connection.transaction():
                # A node that starts meanwhile would make a second admin.
                await connection.execute("LOCK TABLE identities, feed_head IN EXCLUSIVE MODE")
                if await connection.fetchval("SELECT 1 FROM identities LIMIT 1"):
                    raise StartupError("the target database isn't empty. It was not changed.")
                yield PostgresSql(connection)
        return
    _refuse_taken(target)
    # Under another name until it is whole, so that a copy that was cut short is never used.
    with draft_folder(target.parent) as folder:
        draft = Path(folder, target.name)
        sqlite.migrate(draft, schema.bundled_migrations())
        with closing(connect(draft)) as db:
            db.execute("PRAGMA journal_mode = DELETE")
            with transaction(db, "BEGIN IMMEDIATE"):
                yield SqliteSql(db)
        _refuse_taken(target)
        shutil.move(draft, target)


def _refuse_taken(target: Path) -> None:
    if target.exists():
        raise StartupError(f"{target} exists already. Move it away first.")
    # SQLite would replay what a database of the same name left behind.
    for suffix in ("-wal", "-shm"):
        if (leftover := Path(f"{target}{suffix}")).exists():
            raise StartupError(f"{leftover} is left from another database. Move it away first.")
