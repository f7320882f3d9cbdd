"""One connection to SQLite. The writer's process uses it too, so it imports little."""

import os
import sqlite3
from binascii import a2b_base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from turnkeeper_server.db.disk_space import WAL_BYTES
from turnkeeper_server.db.errors import Conflict, DiskFull, StorageError

Statement = tuple[str, Sequence[object], int, str]
"""Its SQL and parameters, how many rows it must change or find, and what to say if it doesn't."""

_BUSY_TIMEOUT_S = 2.0
_PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",  # On macOS nothing less reaches the disk.
    "foreign_keys = ON",
    "temp_store = MEMORY",  # Or each statement of many rows writes an undo file.
    "wal_autocheckpoint = 2048",  # Pages. A page that changed many times is then copied once.
    f"journal_size_limit = {WAL_BYTES}",
)


def connect(path: str | os.PathLike[str], cache_kib: int = 32_768) -> sqlite3.Connection:
    db = sqlite3.connect(
        path,
        timeout=_BUSY_TIMEOUT_S,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=512,
    )
    for pragma in (*_PRAGMAS, f"cache_size = -{cache_kib}"):
        db.execute(f"PRAGMA {pragma}")
    db.create_function("from_base64", 1, a2b_base64, deterministic=True)
    return db


@contextmanager
def transaction(db: sqlite3.Connection, begin: str) -> Iterator[None]:
    try:
        db.execute(begin)
        with db:
            yield
    except sqlite3.IntegrityError as error:
        raise Conflict(str(error)) from error
    except (sqlite3.DatabaseError, OSError) as error:
        is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        raise (DiskFull if is_full else StorageError)(str(error)) from error


def execute(db: sqlite3.Connection, statement: Statement) -> None:
    sql, params, least_rows, conflict = statement
    cursor = db.execute(sql, params)
    if (len(cursor.fetchall()) or max(cursor.rowcount, 0)) < least_rows:
        raise Conflict(conflict)
