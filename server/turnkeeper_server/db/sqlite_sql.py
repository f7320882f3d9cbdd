"""Runs our SQL on SQLite: at once on a connection, or later as a script for the writer."""

import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from functools import lru_cache, partial
from itertools import chain

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Row
from turnkeeper_server.db.sqlite_connection import Statement, execute

# A statement for each row would take longer to run, and a longer one takes longer to prepare.
_ROWS_A_STATEMENT = 64


class SqliteWrites:
    """Hands each statement to `take`."""

    def __init__(self, take: Callable[[Statement], object]) -> None:
        self._take = take

    async def run(self, statement: str, *params: object, or_conflict: str = "") -> None:
        self._take((*_with_lists(statement, params), int(bool(or_conflict)), or_conflict))

    async def write(
        self, statement: str, rows: Sequence[Row], shape: str = "", *, or_conflict: str = ""
    ) -> None:
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            chunk = rows[start : start + _ROWS_A_STATEMENT]
            sql = _with_values(statement, len(chunk), len(chunk[0]))
            self._take((sql, [*chain(*chunk)], len(chunk) if or_conflict else 0, or_conflict))


class SqliteSql(SqliteWrites):
    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(partial(execute, db))
        self._db = db

    async def rows(self, statement: str, *params: object) -> Sequence[Row]:
        return self._db.execute(*_with_lists(statement, params)).fetchall()

    async def documents(self, statement: str, *params: object, max_bytes: int) -> list[bytes]:
        page: list[bytes] = []
        for [document] in self._db.execute(*_with_lists(statement, params)):
            max_bytes -= len(document)
            if page and max_bytes < 0:
                break
            page.append(document)
        return page

    async def scan(self, statement: str) -> AsyncIterator[Row]:
        for row in self._db.execute(statement):
            yield row


@lru_cache(maxsize=1024)
def _with_values(statement: str, rows: int, columns: int) -> str:
    row = f"({','.join('?' * columns)})"
    return statement.format(rows=f"VALUES {','.join([row] * rows)}")


def _with_lists(statement: str, params: Row) -> tuple[str, Row]:
    """A list goes in as JSON, which spells bytes in base64."""
    if "IN ?" not in statement:
        return statement, params
    for items in (each for each in params if isinstance(each, list)):
        item = "from_base64(value)" if items and type(items[0]) is bytes else "value"
        statement = statement.replace("IN ?", f"IN (SELECT {item} FROM json_each(?))", 1)
    return statement, [encode(each).decode() if isinstance(each, list) else each for each in params]
