"""Runs our SQL on PostgreSQL. It is written as SQLite has it, and the few differences are here."""

import re
from collections.abc import AsyncIterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from turnkeeper_server.db.errors import Conflict
from turnkeeper_server.db.sql import Row

_SPELLINGS = {
    r"\bIN \?": "= ANY(?)",
    r"\binstr\(": "strpos(",
    # PostgreSQL reads no field of a document that has a NUL anywhere in it.
    r"\bjson_extract\(CAST\(([\w.]+) AS TEXT\), '\$\.([\w.]+)'\)": (
        r"(replace(convert_from(\1, 'UTF8'), E'\\\\u0000', E'\\\\u0001')::json"
        r" #>> string_to_array('\2', '.'))"
    ),
    r"\bunhex\((.*)\)": r"decode(\1, 'hex')",
    r" INDEXED BY \w+": "",
    r"\bINTEGER\b": "BIGINT",
    r"\bBLOB\b": "BYTEA",
    # Ordered by bytes, as in SQLite, whatever the database's locale.
    r"\bTEXT\b": 'TEXT COLLATE "C"',
    r" WITHOUT ROWID": "",
}

# The size of a stored value is known without reading it.
_THOSE_THAT_FIT = (
    "SELECT document FROM (SELECT document, row_number() OVER () AS place,"
    " sum(octet_length(document)) OVER (ROWS UNBOUNDED PRECEDING) AS total FROM ({}) AS page)"
    " AS sized WHERE place = 1 OR total <= ? ORDER BY place"
)


def respelled(sql: str) -> str:
    for pattern, spelling in _SPELLINGS.items():
        sql = re.sub(pattern, spelling, sql)
    return sql


@lru_cache(maxsize=1024)
def _prepared(statement: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", respelled(statement))


def _without_nul(params: Row) -> list[Any]:
    """`text` refuses NUL. What must come back intact is `bytea`, so this meets only search keys."""
    return [
        each.replace("\0", "\1")
        if type(each) is str
        else _without_nul(each)
        if type(each) is list
        else each
        for each in params
    ]


class PostgresSql:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def rows(self, statement: str, *params: object) -> Sequence[Row]:
        found: list[Row] = await self._connection.fetch(_prepared(statement), *_without_nul(params))
        return found

    async def run(self, statement: str, *params: object, or_conflict: str = "") -> None:
        status: str = await self._connection.execute(_prepared(statement), *_without_nul(params))
        if or_conflict and status.endswith(" 0"):
            raise Conflict(or_conflict)

    async def write(
        self, statement: str, rows: Sequence[Row], shape: str = "", *, or_conflict: str = ""
    ) -> None:
        """One statement a row, all in one round trip."""
        if rows:
            values = f"VALUES ({shape or ','.join('?' * len(rows[0]))})"
            counting = _prepared(f"{statement.format(rows=values)} RETURNING 1")
            written = await self._connection.fetchmany(counting, map(_without_nul, rows))
            if or_conflict and len(written) < len(rows):
                raise Conflict(or_conflict)

    async def documents(self, statement: str, *params: object, max_bytes: int) -> list[bytes]:
        rows = await self.rows(_THOSE_THAT_FIT.format(statement), *params, max_bytes)
        return [document for [document] in rows]

    async def scan(self, statement: str) -> AsyncIterator[Row]:
        cursor = await self._connection.cursor(_prepared(statement))
        while rows := await cursor.fetch(100):
            for row in rows:
                yield row
