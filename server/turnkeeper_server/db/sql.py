"""What queries and writes are given to run SQL with. They are written once, for both databases."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import msgspec

T = TypeVar("T")
Row = Sequence[Any]


class Writes(Protocol):
    """Statements without results, which may therefore run only when their transaction ends.

    A parameter is `?`, and `IN ?` takes a list. If a statement with `or_conflict` changes or finds
    too few rows, the transaction fails with a `Conflict` that has that message.
    """

    async def run(self, statement: str, *params: object, or_conflict: str = "") -> None:
        """For `or_conflict`, one row is enough."""

    async def write(
        self, statement: str, rows: Sequence[Row], shape: str = "", *, or_conflict: str = ""
    ) -> None:
        """`{rows}` stands for their VALUES. `shape` is one row's, if its types need saying."""


class Sql(Writes, Protocol):
    async def rows(self, statement: str, *params: object) -> Sequence[Row]: ...

    async def documents(self, statement: str, *params: object, max_bytes: int) -> list[bytes]:
        """As many as fit, and the first however large it is."""

    def scan(self, statement: str) -> AsyncIterator[Row]:
        """For more rows than memory holds."""


async def insert(
    db: Writes,
    table: str,
    rows: Sequence[Mapping[str, object]],
    then: str = "",
    *,
    or_conflict: str = "",
) -> None:
    """Each row maps the same columns to values. `then` is a clause such as ON CONFLICT."""
    if rows:
        statement = f"INSERT INTO {table} ({', '.join(rows[0])}) {{rows}} {then}"
        await db.write(statement, [(*row.values(),) for row in rows], or_conflict=or_conflict)


async def upsert(
    db: Writes,
    table: str,
    key: str,
    rows: Sequence[Mapping[str, object]],
    fixed: Iterable[str] = (),
    *,
    versioned: bool = False,
) -> None:
    """Insert each row, or update all but its `fixed` columns.

    A `versioned` row replaces only the one whose `version` is one lower, or else it conflicts.
    """
    if rows:
        columns = (each for each in rows[0] if each != key and each not in fixed)
        changes = ", ".join(f"{each} = excluded.{each}" for each in columns)
        guard = f"WHERE {table}.version = excluded.version - 1" if versioned else ""
        then = f"ON CONFLICT ({key}) DO UPDATE SET {changes} {guard}"
        await insert(db, table, rows, then, or_conflict=f"a row of {table} has changed")


async def value(db: Sql, statement: str, *params: object) -> Any:
    """The first row's first column, or None."""
    rows = await db.rows(statement, *params)
    return rows[0][0] if rows else None


async def one(db: Sql, kind: type[T], statement: str, *params: object) -> T | None:
    document = await value(db, statement, *params)
    return None if document is None else decode(document, kind)


async def every(db: Sql, kind: type[T], statement: str, *params: object) -> list[T]:
    return [decode(document, kind) for [document] in await db.rows(statement, *params)]


def those_given(conditions: Mapping[str, object]) -> tuple[str, Iterable[object]]:
    """More conditions for a WHERE, and their parameters. One whose value is None is left out."""
    given = {condition: value for condition, value in conditions.items() if value is not None}
    return "".join(f" AND {condition}" for condition in given), given.values()


def newest_first(conditions: str) -> str:
    """The end of a query for a page. It takes a position, the conditions' values and a limit."""
    return f"WHERE (created_at, id) < (?, ?){conditions} ORDER BY created_at DESC, id DESC LIMIT ?"


def decode(document: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(document, type=kind)


Position = tuple[int, str]
"""A place in a list that goes from new to old: a creation time and an id."""


NEWEST: Position = (2**62, "")
