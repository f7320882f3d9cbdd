"""The SQL that removes a deleted session's rows, in pieces too small to hold up a commit."""

from itertools import accumulate
from typing import Any

from turnkeeper_protocol.limits import KIB
from turnkeeper_server.db.sql import Sql, value
from turnkeeper_server.engine.receipts import RECEIPT_LIFETIME_MS

_BYTES_A_PIECE = 512 * KIB
# An action has rows in two tables and many indexes.
_ACTIONS_A_PIECE = 50

# A table, its key within a session, its large column, and the most rows in a piece.
_BULKY = (
    ("search_entries", "id", "body", 20),
    ("folds", "seq", "document", 500),
    ("log", "seq", "document", 500),
    ("files", "uri", "data", 500),
    ("answers", "request_id", "document", 500),
)


async def a_deleted_session(db: Sql) -> str | None:
    session_id: str | None = await value(db, "SELECT id FROM sessions WHERE deleted = 1 LIMIT 1")
    return session_id


async def purge_piece(db: Sql, session_id: str, now: int) -> None:
    for table, key, column, most in _BULKY:
        sizes = f"SELECT {key}, length({column}) FROM {table} WHERE session_id = ? LIMIT ?"
        if keys := await _a_piece(db, sizes, session_id, most):
            await db.run(
                f"DELETE FROM {table} WHERE session_id = ? AND {key} IN ?", session_id, keys
            )
            return
    sql = "SELECT id FROM actions WHERE session_id = ? LIMIT ?"
    if ids := [each for [each] in await db.rows(sql, session_id, _ACTIONS_A_PIECE)]:
        await db.run(
            "UPDATE receipts SET expires_at = ? WHERE id IN ?", now + RECEIPT_LIFETIME_MS, ids
        )
        await db.run("DELETE FROM actions WHERE id IN ?", ids)
    else:
        await db.run("DELETE FROM sessions WHERE id = ?", session_id)


async def _a_piece(db: Sql, keys_and_sizes: str, *params: object) -> list[Any]:
    """The keys of as many rows as fit, and of the first however large it is."""
    rows = await db.rows(keys_and_sizes, *params)
    sizes_before = accumulate((size for _, size in rows), initial=0)
    return [
        key for (key, _), before in zip(rows, sizes_before, strict=False) if before < _BYTES_A_PIECE
    ]
