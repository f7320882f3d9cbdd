"""The SQL that writes sessions, their actions and their logs."""

from dataclasses import dataclass, field

from msgspec.structs import asdict, astuple, replace

from turnkeeper_protocol.questions import Answer
from turnkeeper_protocol.wire import JsonObject, encode
from turnkeeper_server.db.sql import Writes, insert, upsert
from turnkeeper_server.features.sessions.model import (
    ActionRecord,
    Entry,
    FileRow,
    LoggedEdit,
    LogRow,
    Session,
    SessionRecord,
)

# The columns of `sessions` that change, with their types. `_changing_values` has their values.
_CHANGING = {
    "wait_reason": "TEXT",
    "in_line_since": "INTEGER",
    "wake_at": "INTEGER",
    "needs_a_person": "INTEGER",
    "landing": "TEXT",
    "document": "BLOB",
}
_UPDATE = (
    "UPDATE sessions SET version = new.column2, "
    + ", ".join(f"{name} = new.column{place}" for place, name in enumerate(_CHANGING, start=3))
    + " FROM ({rows}) AS new WHERE id = new.column1 AND version = new.column2 - 1"
)
_UPDATE_SHAPE = ", ".join(["?", "?::INTEGER", *(f"?::{kind}" for kind in _CHANGING.values())])
_OF_AN_EDIT = ("text_seq", "attachments_seq")
_SAVE_ACTIONS = (
    "INSERT INTO actions (id, session_id, created_at, turn_ended_at, document,"
    " text_seq, attachments_seq) {rows} ON CONFLICT (id) DO UPDATE"
    " SET turn_ended_at = excluded.turn_ended_at, document = excluded.document, "
    + ", ".join(f"{name} = coalesce(excluded.{name}, actions.{name})" for name in _OF_AN_EDIT)
)


@dataclass(slots=True)
class SessionChanges:
    """Each session carries the version that its row will have: one more than it was read at."""

    sessions: dict[str, SessionRecord] = field(default_factory=dict)
    # Those whose grants are new or changed, with who could see them before.
    former_readers: dict[str, set[str]] = field(default_factory=dict)
    deleted: set[str] = field(default_factory=set)
    actions: dict[str, ActionRecord] = field(default_factory=dict)
    # With their sessions' ids. The log has all that there is to say of these, so they get no rows.
    queued: dict[str, tuple[str, Entry]] = field(default_factory=dict)
    edits: dict[str, LoggedEdit] = field(default_factory=dict)
    log: list[LogRow] = field(default_factory=list)
    answers: dict[tuple[str, str], Answer] = field(default_factory=dict)
    config_options: dict[str, list[JsonObject]] = field(default_factory=dict)
    files: list[FileRow] = field(default_factory=list)


async def write_changes(db: Writes, changes: SessionChanges) -> None:
    """Parents go before the rows that refer to them, and deletions last."""
    await _write_sessions(db, changes)
    await _write_actions(db, changes)
    await db.write(
        "INSERT INTO log (session_id, seq, kind, action_id, update_number, document, running_bytes)"
        " {rows}",
        [*map(astuple, changes.log)],
    )
    await insert(db, "files", [*map(asdict, changes.files)])
    if deleted := [*changes.deleted]:
        await db.run(
            "UPDATE sessions SET deleted = 1, wait_reason = NULL, in_line_since = NULL,"
            " wake_at = NULL, needs_a_person = 0, landing = NULL WHERE id IN ?",
            deleted,
        )
        await db.run("DELETE FROM session_readers WHERE session_id IN ?", deleted)


async def _write_sessions(db: Writes, changes: SessionChanges) -> None:
    records = changes.sessions.values()
    await insert(db, "sessions", [_new_row(each) for each in records if each.version == 1])
    changed = [
        (each.session.id, each.version, *_changing_values(each.session))
        for each in records
        if each.version > 1
    ]
    await db.write(_UPDATE, changed, _UPDATE_SHAPE, or_conflict="a session has changed")
    if regranted := [*changes.former_readers]:
        await db.run("DELETE FROM session_readers WHERE session_id IN ?", regranted)
        readers = [
            {"name": name, "created_at": session.created_at, "session_id": session.id}
            for session in (changes.sessions[each].session for each in regranted)
            for name in session.readers
        ]
        await insert(db, "session_readers", readers)
    options = [
        {"session_id": session_id, "document": encode(each)}
        for session_id, each in changes.config_options.items()
    ]
    await upsert(db, "config_options", "session_id", options)


def _new_row(record: SessionRecord) -> dict[str, object]:
    session = record.session
    return dict(zip(_CHANGING, _changing_values(session), strict=True)) | {
        "id": session.id,
        "version": record.version,
        "owner": session.owner,
        "harness": session.harness,
        "agent_preset": session.agent_preset,
        "workspace": session.workspace,
        "of_task": session.run is not None,
        "isolated": session.worktree is not None,
        "created_at": session.created_at,
    }


def _changing_values(session: Session) -> tuple[object, ...]:
    landing = session.landing
    return (
        session.waiting and session.waiting.reason,
        session.in_line_since,
        session.wake_at,
        session.needs_a_person,
        landing and landing.state,
        encode(replace(session, entries={}, weight=0)),
    )


async def _write_actions(db: Writes, changes: SessionChanges) -> None:
    rows = [
        (each.action_id, each.session_id, each.created_at, each.turn_ended_at, encode(each))
        + (
            (edit.text_seq, edit.attachments_seq)
            if (edit := changes.edits.get(each.action_id))
            else (None, None)
        )
        for each in changes.actions.values()
    ]
    await db.write(_SAVE_ACTIONS, rows)
    await db.write(
        "INSERT INTO answers (session_id, request_id, document) {rows}",
        [(*key, encode(answer)) for key, answer in changes.answers.items()],
    )
