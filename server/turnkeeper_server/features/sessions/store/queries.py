"""The SQL that reads."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from turnkeeper_protocol.audit import AuditList
from turnkeeper_protocol.questions import Answer
from turnkeeper_protocol.queue import WaitReason
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.db.sql import Sql, decode, every, newest_first, one, those_given, value
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.sessions.model import ActionRecord, Content, Entry, Session
from turnkeeper_server.features.sessions.rules.slots import Slot
from turnkeeper_server.store.changes import AuditRow, Receipt, SessionRecord

Position = tuple[int, str]
"""A place in a list that goes from new to old: a creation time and an id."""

NEWEST: Position = (2**62, "")
_LAST_CHARACTER = "\U0010ffff"
# Entries wait only where there is a turn, or a reason to wait.
_MAY_HAVE_ENTRIES = "wait_reason IS NOT NULL OR id IN (SELECT session_id FROM slots)"


class SessionFilter(Struct, frozen=True, kw_only=True):
    reader: str | None = None
    owner: str | None = None
    harness: str | None = None
    agent_preset: str | None = None
    workspace: str | None = None
    of_tasks: bool | None = None
    in_need: bool = False
    id_prefix: str = ""


class LogRange(Struct, frozen=True):
    """Both bounds are exclusive."""

    session_id: str
    after: int
    before: int
    limit: int
    newest_first: bool = False


class Workload(NamedTuple):
    queued: int
    running: int
    due_tasks: int


class _Queue(Struct):
    queue: tuple[str, ...] = ()


async def workload(db: Sql) -> Workload:
    queues = await every(db, _Queue, f"SELECT document FROM sessions WHERE {_MAY_HAVE_ENTRIES}")
    return Workload(
        sum(len(each.queue) for each in queues),
        await value(db, "SELECT count(*) FROM slots WHERE straggler = 0"),
        await value(db, "SELECT count(*) FROM tasks WHERE due_at IS NOT NULL"),
    )


async def open_actions(db: Sql) -> list[ActionRecord]:
    """Every entry that runs or waits, in any session."""
    sessions = await every(db, Session, f"SELECT document FROM sessions WHERE {_MAY_HAVE_ENTRIES}")
    ids = [action_id for each in sessions for action_id in each.open_ids]
    return await every(db, ActionRecord, "SELECT document FROM actions WHERE id IN ?", ids)


async def audit_page(db: Sql, only: AuditList, after: Position) -> list[AuditRow]:
    wanted = {"name = ?": only.name, "method = ?": only.method, "subject = ?": only.subject}
    conditions, params = those_given(wanted)
    sql = f"SELECT * FROM audit {newest_first(conditions)}"
    return [AuditRow(*row) for row in await db.rows(sql, *after, *params, only.limit)]


async def identity(db: Sql, name: str) -> Identity | None:
    return await one(db, Identity, "SELECT document FROM identities WHERE name = ?", name)


async def identity_with_token(db: Sql, digest: bytes) -> Identity | None:
    sql = (
        "SELECT document FROM tokens JOIN identities USING (name, generation)"
        " WHERE digest = ? AND suspended = 0"
    )
    return await one(db, Identity, sql, digest)


async def identities(db: Sql) -> list[Identity]:
    return await every(db, Identity, "SELECT document FROM identities")


async def identities_named(db: Sql, names: list[str]) -> list[Identity]:
    return await every(db, Identity, "SELECT document FROM identities WHERE name IN ?", names)


async def suspended_names(db: Sql) -> set[str]:
    return {name for [name] in await db.rows("SELECT name FROM tokens WHERE suspended = 1")}


async def bots_acting_for(db: Sql, name: str) -> list[str]:
    return [bot for [bot] in await db.rows("SELECT name FROM identities WHERE acts_for = ?", name)]


async def token_holders(db: Sql, after: str, limit: int) -> list[tuple[Identity, int, int]]:
    """Each with how many working and how many suspended tokens it has."""
    count = "SELECT count(*) FROM tokens WHERE tokens.name = identities.name AND suspended ="
    rows = await db.rows(
        f"SELECT document, ({count} 0), ({count} 1) FROM identities"
        " WHERE name > ? ORDER BY name LIMIT ?",
        after,
        limit,
    )
    return [(decode(document, Identity), live, held) for document, live, held in rows]


async def harnesses(db: Sql) -> list[HarnessRecord]:
    return await every(db, HarnessRecord, "SELECT document FROM harnesses")


async def slots_and_line(db: Sql, name: str) -> tuple[list[Slot], list[tuple[str, WaitReason]]]:
    slots = "SELECT action_id, number, session_id, straggler FROM slots WHERE pool = ?"
    line = (
        "SELECT id, wait_reason FROM sessions"
        " WHERE harness = ? AND in_line_since IS NOT NULL ORDER BY in_line_since"
    )
    return (
        [Slot(*row) for row in await db.rows(slots, name)],
        [(session_id, reason) for session_id, reason in await db.rows(line, name)],
    )


async def receipts(db: Sql, ids: Collection[str]) -> list[Receipt]:
    return [Receipt(*row) for row in await db.rows("SELECT * FROM receipts WHERE id IN ?", [*ids])]


async def session(db: Sql, session_id: str) -> SessionRecord | None:
    rows = await db.rows(
        "SELECT version, document, (SELECT max(seq) FROM log WHERE session_id = sessions.id)"
        " FROM sessions WHERE id = ?",
        session_id,
    )
    if not rows:
        return None
    [(version, document, last_seq)] = rows
    loaded = decode(document, Session)
    if open_ids := loaded.open_ids:
        loaded.entries = {entry.action_id: entry for entry in await _entries(db, open_ids)}
    updates = await _updates(db, session_id) if loaded.turn and loaded.turn.delivered else 0
    return SessionRecord(loaded, version, last_seq or 0, updates)


async def _entries(db: Sql, action_ids: list[str]) -> Iterable[Entry]:
    rows = await db.rows(
        "SELECT actions.document, contents.document FROM actions JOIN contents ON action_id = id"
        " WHERE id IN ?",
        action_ids,
    )
    return (_entry(decode(action, ActionRecord), decode(text, Content)) for action, text in rows)


def _entry(record: ActionRecord, content: Content) -> Entry:
    return Entry(
        record.action_id,
        "compact" if record.kind == "compact" else "prompt",
        content,
        record.actor,
        record.created_at,
        record.version,
        record.failed_attempts,
    )


async def _updates(db: Sql, session_id: str) -> int:
    """How many updates the turn that started last has had."""
    number = await value(
        db,
        "SELECT update_number FROM log WHERE session_id = ?"
        " AND (update_number IS NOT NULL OR kind = 'started') ORDER BY seq DESC LIMIT 1",
        session_id,
    )
    return number or 0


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
            "id >= ?": only.id_prefix or None,
            "id <= ?": only.id_prefix + _LAST_CHARACTER if only.id_prefix else None,
        }
    )
    in_need = " AND needs_a_person = 1" if only.in_need else ""
    sql = (
        f"SELECT document FROM {source} WHERE ({order[0]}, {order[1]}) < (?, ?)"
        f"{conditions}{in_need} ORDER BY {order[0]} DESC, {order[1]} DESC LIMIT ?"
    )
    return await every(db, Session, sql, *after, *params, limit)


async def wake_times(db: Sql) -> list[tuple[str, int]]:
    rows = await db.rows("SELECT id, wake_at FROM sessions WHERE wake_at IS NOT NULL")
    return [(session_id, wake_at) for session_id, wake_at in rows]


async def config_options(db: Sql, session_id: str) -> list[JsonObject]:
    sql = "SELECT document FROM config_options WHERE session_id = ?"
    return await one(db, list[JsonObject], sql, session_id) or []


async def action(db: Sql, action_id: str) -> ActionRecord | None:
    return await one(db, ActionRecord, "SELECT document FROM actions WHERE id = ?", action_id)


async def content(db: Sql, action_id: str) -> Content:
    sql = "SELECT document FROM contents WHERE action_id = ?"
    return await one(db, Content, sql, action_id) or Content()


async def file(db: Sql, session_id: str, uri: str) -> bytes | None:
    sql = "SELECT data FROM files WHERE session_id = ? AND uri = ?"
    data: bytes | None = await value(db, sql, session_id, uri)
    return data


async def file_weights(db: Sql, session_id: str) -> dict[str, int]:
    rows = await db.rows("SELECT uri, weight FROM files WHERE session_id = ?", session_id)
    return {row[0]: row[1] for row in rows}


async def action_page(
    db: Sql, session_id: str, id_prefix: str, after: Position, limit: int
) -> list[ActionRecord]:
    sql = (
        "SELECT document FROM actions WHERE session_id = ? AND (created_at, id) < (?, ?)"
        " AND id BETWEEN ? AND ? ORDER BY created_at DESC, id DESC LIMIT ?"
    )
    ids = id_prefix, id_prefix + _LAST_CHARACTER
    return await every(db, ActionRecord, sql, session_id, *after, *ids, limit)


async def answer(db: Sql, session_id: str, request_id: str) -> Answer | None:
    sql = "SELECT document FROM answers WHERE session_id = ? AND request_id = ?"
    answer_type: Any = Answer
    return await one(db, answer_type, sql, session_id, request_id)


async def log_page(
    db: Sql, within: LogRange, max_bytes: int, without_updates: bool = False
) -> list[bytes]:
    """Entries in order, oldest first. One entry is returned however large it is."""
    condition = "AND kind != 'update'" if without_updates else ""
    page = await db.documents(*_log(within, "log", condition), max_bytes=max_bytes)
    return page[::-1] if within.newest_first else page


async def turn_starts(db: Sql, within: LogRange) -> list[bytes]:
    """The `started` entries, in the order that the range asks for."""
    rows = await db.rows(*_log(within, "log INDEXED BY log_turn_starts", "AND kind = 'started'"))
    return [document for [document] in rows]


def _log(within: LogRange, source: str, condition: str) -> tuple[str, str, int, int, int]:
    sql = (
        f"SELECT document FROM {source} WHERE session_id = ? AND seq > ? AND seq < ? {condition}"
        f" ORDER BY seq {'DESC' if within.newest_first else 'ASC'} LIMIT ?"
    )
    return sql, within.session_id, within.after, within.before, within.limit
