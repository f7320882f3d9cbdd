"""The SQL of turns' folds. They are made from what is stored, so no transaction writes them."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.log import StartLogged
from turnkeeper_server.db.sql import NEWEST, Sql, Writes, decode, value
from turnkeeper_server.features.sessions.model import ActionRecord, Content
from turnkeeper_server.features.sessions.rules.folding import Fold
from turnkeeper_server.features.sessions.store import action_queries, queries
from turnkeeper_server.features.sessions.store.queries import LogRange

_BYTES_A_READ = MIB


class WholeTurn(NamedTuple):
    """All that a turn's messages are made from."""

    start: StartLogged
    action: ActionRecord
    content: Content
    fold: Fold


class FoldRow(NamedTuple):
    session_id: str
    seq: int
    end_seq: int
    document: bytes


async def sessions_behind(db: Sql) -> list[str]:
    """Newest first, since those are the likeliest to be opened."""
    rows = await db.rows(
        "SELECT id FROM sessions WHERE deleted = 0 AND ("
        " SELECT seq FROM log INDEXED BY log_turn_starts"
        " WHERE session_id = sessions.id AND kind = 'started' ORDER BY seq DESC LIMIT 1"
        ") > coalesce((SELECT max(seq) FROM folds WHERE session_id = sessions.id), 0)"
        " ORDER BY created_at DESC"
    )
    return [session_id for [session_id] in rows]


async def unfolded(db: Sql, session_id: str, limit: int) -> list[tuple[StartLogged, int]]:
    """The oldest finished turns that have no stored fold, each with the `seq` of its end."""
    after = await _last_folded(db, session_id, NEWEST[0])
    bodies = await queries.turn_starts(db, LogRange(session_id, after, NEWEST[0], limit))
    starts = [decode(body, StartLogged) for body in bodies]
    actions = await action_queries.actions(db, _action_ids(starts))
    ends = {id: each.finished_seq for id, each in actions.items() if each.finished_seq}
    finished = takewhile(lambda start: start.request_id in ends, starts)
    return [(start, ends[str(start.request_id)]) for start in finished]


async def write(db: Writes, rows: Sequence[FoldRow]) -> None:
    """Another node may have stored the same."""
    await db.write(
        "INSERT INTO folds (session_id, seq, end_seq, document) {rows} ON CONFLICT DO NOTHING", rows
    )


async def leading(
    db: Sql, session_id: str, starts: list[StartLogged], last_seq: int
) -> list[WholeTurn]:
    """As many of the first as are stored, had ended by `last_seq`, and fit into one read."""
    last = await _last_folded(db, session_id, last_seq)
    if not (starts := [*takewhile(lambda start: start.seq <= last, starts)]):
        return []
    order = "ASC" if starts[0].seq < starts[-1].seq else "DESC"
    sql = f"SELECT document FROM folds WHERE session_id = ? AND seq IN ? ORDER BY seq {order}"
    seqs, folds, room = [start.seq for start in starts], list[Fold](), _BYTES_A_READ
    for document in await db.documents(sql, session_id, seqs, max_bytes=room):
        fold = decode(document, Fold)
        room -= len(document) + fold.prompt_weight
        if folds and room < 0:
            break
        folds.append(fold)
    ids = _action_ids(starts[: len(folds)])
    contents = await action_queries.contents(db, ids)
    # Last, so that there are none if the session was deleted meanwhile.
    actions = await action_queries.actions(db, ids)
    return [
        WholeTurn(start, actions[id], contents[id], fold)
        for start, id, fold in zip(starts, ids, folds, strict=False)
        if id in actions
    ]


async def _last_folded(db: Sql, session_id: str, ended_by: int) -> int:
    sql = "SELECT seq FROM folds WHERE session_id = ? AND end_seq <= ? ORDER BY seq DESC LIMIT 1"
    return await value(db, sql, session_id, ended_by) or 0


def _action_ids(starts: list[StartLogged]) -> list[str]:
    return [str(start.request_id) for start in starts]
