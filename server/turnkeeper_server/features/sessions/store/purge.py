"""The SQL that removes a deleted session's rows, in pieces too small to hold up a commit."""

from itertools import accumulate
from typing import Any, NamedTuple

from turnkeeper_protocol.limits import KIB
from turnkeeper_server.db.sql import Sql, Writes, value
from turnkeeper_server.engine.receipts import let_expire

_BYTES_A_PIECE = 512 * KIB
_ACTIONS_LOGGED = "SELECT action_id FROM log WHERE session_id = ? AND seq IN ? AND kind = 'action'"

# A table, its key within a session, its large column, and the most rows in a piece.
_BULKY = (
    ("search_entries", "id", "body", 20),
    ("folds", "seq", "document", 500),
    ("log", "seq", "document", 300),
    ("actions", "id", "document", 100),
    ("files", "uri", "data", 500),
    ("answers", "request_id", "document", 500),
)


class Piece(NamedTuple):
    """`rows` is a table with a condition. `action_ids` are those that these rows log."""

    rows: str
    params: tuple[object, ...]
    action_ids: list[str]


async def a_deleted_session(db: Sql) -> str | None:
    session_id: str | None = await value(db, "SELECT id FROM sessions WHERE deleted = 1 LIMIT 1")
    return session_id


async def next_piece(db: Sql, session_id: str) -> Piece:
    for table, key, column, most in _BULKY:
        sizes = f"SELECT {key}, length({column}) FROM {table} WHERE session_id = ? LIMIT ?"
        if keys := await _those_that_fit(db, sizes, session_id, most):
            logged = await db.rows(_ACTIONS_LOGGED, session_id, keys) if table == "log" else ()
            rows = f"{table} WHERE session_id = ? AND {key} IN ?"
            return Piece(rows, (session_id, keys), [action_id for [action_id] in logged])
    return Piece("sessions WHERE id = ?", (session_id,), [])


async def delete_piece(db: Writes, piece: Piece, now: int) -> None:
    if piece.action_ids:
        await let_expire(db, piece.action_ids, now)
    await db.run(f"DELETE FROM {piece.rows}", *piece.params)


async def _those_that_fit(db: Sql, keys_and_sizes: str, *params: object) -> list[Any]:
    """The keys of as many rows as fit, and of the first however large it is."""
    rows = await db.rows(keys_and_sizes, *params)
    sizes_before = accumulate((size for _, size in rows), initial=0)
    return [
        key for (key, _), before in zip(rows, sizes_before, strict=False) if before < _BYTES_A_PIECE
    ]
