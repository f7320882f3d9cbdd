"""The SQL that reads sessions, their actions and their logs."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from turnkeeper_protocol.log import StartLogged
from turnkeeper_protocol.questions import Answer
from turnkeeper_protocol.wire import JsonObject, epoch_ms
from turnkeeper_server.db.sql import (
    NEWEST,
    Position,
    Sql,
    decode,
    every,
    one,
    those_given,
    value,
)
from turnkeeper_server.features.sessions.model import (
    ActionRecord,
    Session,
    SessionRecord,
)
from turnkeeper_server.features.sessions.store import action_queries
from turnkeeper_server.features.sessions.store.action_queries import LAST_CHARACTER

_TURN_STARTS = "INDEXED BY log_turn_starts", "AND kind = 'started'"
_WITH_ALARMS = "SELECT id FROM sessions WHERE wake_at IS NOT NULL"
# Entries wait only where there is a turn, or a reason to wait.
MAY_HAVE_ENTRIES = (
    "deleted = 0 AND (wait_reason IS NOT NULL OR id IN (SELECT session_id FROM slots))"
)


class SessionFilter(Struct, frozen=True, kw_only=True):
    """Each field that is given must match. `reader` is a name that must be able to see it."""

    reader: str | None = None
    owner: str | None = None
    harness: str | None = None
    agent_preset: str | None = None
    workspace: str | None = None
    of_tasks: bool | None = None
    isolated: bool | None = None
    landing: str | None = None
    limited: bool = False
    in_need: bool = False
    id_prefix: str = ""


class LogRange(Struct, frozen=True):
    """Both bounds are exclusive."""

    session_id: str
    after: int
    before: int
    limit: int
    newest_first: bool = False


async def open_actions(db: Sql) -> list[ActionRecord]:
    """Every entry that runs or waits, in any session."""
    sessions = await every(db, Session, f"SELECT document FROM sessions WHERE {MAY_HAVE_ENTRIES}")
    ids = [action_id for each in sessions for action_id in each.open_ids]
    return [*(await action_queries.actions(db, ids)).values()]


async def session(db: Sql, session_id: str) -> SessionRecord | None:
    last = "FROM log {} WHERE session_id = sessions.id {} ORDER BY seq DESC LIMIT 1"
    entry, start = last.format("", ""), last.format(*_TURN_STARTS)
    rows = await db.rows(
        f"SELECT version, document, (SELECT seq {entry}), (SELECT running_bytes {entry}),"
        f" (SELECT running_bytes {start}) FROM sessions WHERE id = ? AND deleted = 0",
        session_id,
    )
    if not rows:
        return None
    [(version, document, last_seq, log_bytes, at_start)] = rows
    loaded = decode(document, Session)
    if open_ids := loaded.open_ids:
        loaded.entries = {
            entry.action_id: entry for entry in await action_queries.entries(db, open_ids)
        }
        loaded.weight = sum(entry.content.weight for entry in loaded.entries.values())
    updates = await _updates(db, session_id) if loaded.turn and loaded.turn.delivered else 0
    return SessionRecord(loaded, version, last_seq or 0, updates, log_bytes or 0, at_start or 0)


async def _updates(db: Sql, session_id: str) -> int:
    """How many updates the turn that started last has had."""
    number = await value(
        db,
        "SELECT update_number FROM log WHERE session_id = ?"
        " AND (update_number IS NOT NULL OR kind = 'started') ORDER BY seq DESC LIMIT 1",
        session_id,
    )
    return number or 0


async def last_update_at(db: Sql, session_id: str) -> int:
    """When the turn that started last had its latest update, or else when it started."""
    sql = (
        "SELECT json_extract(CAST(document AS TEXT), '$.createdAt') FROM log WHERE session_id = ?"
        " AND (update_number IS NOT NULL OR kind = 'started') ORDER BY seq DESC LIMIT 1"
    )
    moment = await value(db, sql, session_id)
    return epoch_ms(datetime.fromisoformat(moment)) if moment else 0


async def session_page(db: Sql, only: SessionFilter, after: Position, limit: int) -> list[Session]:
    """Newest first, and without their `entries`."""
    source, order = "sessions", ("created_at", "id")
    if only.reader is not None:
        source = "session_readers AS readers JOIN sessions ON id = session_id"
        order = ("readers.created_at", "session_id")
    conditions, params = those_given(
        {
            "name = ?": only.reader,
            "owner = ?": only.owner,
            "harness = ?": only.harness,
            "agent_preset = ?": only.agent_preset,
            "workspace = ?": only.workspace,
            "of_task = ?": only.of_tasks,
            "isolated = ?": only.isolated,
            "landing = ?": only.landing,
            "id >= ?": only.id_prefix or None,
            "id <= ?": only.id_prefix + LAST_CHARACTER if only.id_prefix else None,
        }
    )
    in_need = " AND needs_a_person = 1" if only.in_need else ""
    # Such a session has an alarm, and those are indexed.
    limited = f" AND wait_reason = 'usageLimit' AND id IN ({_WITH_ALARMS})" if only.limited else ""
    sql = (
        f"SELECT document FROM {source} WHERE ({order[0]}, {order[1]}) < (?, ?)"
        f" AND deleted = 0{conditions}{in_need}{limited}"
        f" ORDER BY {order[0]} DESC, {order[1]} DESC LIMIT ?"
    )
    return await every(db, Session, sql, *after, *params, limit)


async def wake_times(db: Sql) -> list[tuple[str, int]]:
    rows = await db.rows("SELECT id, wake_at FROM sessions WHERE wake_at IS NOT NULL")
    return [(session_id, wake_at) for session_id, wake_at in rows]


async def config_options(db: Sql, session_id: str) -> list[JsonObject]:
    sql = "SELECT document FROM config_options WHERE session_id = ?"
    return await one(db, list[JsonObject], sql, session_id) or []


async def first_prompt(db: Sql, session_id: str) -> str:
    first = await turn_starts(db, LogRange(session_id, 0, NEWEST[0], 1))
    action_id = decode(first[0], StartLogged).request_id if first else None
    return (await action_queries.content(db, action_id or "")).prompt or ""


async def file(db: Sql, session_id: str, uri: str) -> bytes | None:
    sql = "SELECT data FROM files WHERE session_id = ? AND uri = ?"
    data: bytes | None = await value(db, sql, session_id, uri)
    return data


async def file_weights(db: Sql, session_id: str) -> dict[str, int]:
    rows = await db.rows("SELECT uri, weight FROM files WHERE session_id = ?", session_id)
    return {row[0]: row[1] for row in rows}


async def answer(db: Sql, session_id: str, request_id: str) -> Answer | None:
    sql = "SELECT document FROM answers WHERE session_id = ? AND request_id = ?"
    answer_type: Any = Answer
    return await one(db, answer_type, sql, session_id, request_id)


async def log_page(
    db: Sql, within: LogRange, max_bytes: int, without_updates: bool = False
) -> list[bytes]:
    """Entries in order, oldest first. One entry is returned however large it is."""
    condition = "AND kind != 'update'" if without_updates else ""
    page = await db.documents(*_log(within, "", condition), max_bytes=max_bytes)
    return page[::-1] if within.newest_first else page


async def turn_starts(db: Sql, within: LogRange) -> list[bytes]:
    """The `started` entries, in the order that the range asks for."""
    rows = await db.rows(*_log(within, *_TURN_STARTS))
    return [document for [document] in rows]


def _log(within: LogRange, index: str, condition: str) -> tuple[str, str, int, int, int]:
    sql = (
        f"SELECT document FROM log {index} WHERE session_id = ? AND seq > ? AND seq < ? {condition}"
        f" ORDER BY seq {'DESC' if within.newest_first else 'ASC'} LIMIT ?"
    )
    return sql, within.session_id, within.after, within.before, within.limit
