"""The SQL that reads actions and their prompts.

The log has each prompt, and its receipt says where. An action has a row in `actions` only once it
has been edited, sent back or ended.
"""

from datetime import datetime

from turnkeeper_protocol.actions import ActionKind
from turnkeeper_protocol.wire import Wire, epoch_ms
from turnkeeper_server.api.identity import Actor
from turnkeeper_server.db.sql import (
    Position,
    Sql,
    decode,
    every,
)
from turnkeeper_server.engine.receipts import keys_of
from turnkeeper_server.features.sessions.model import (
    ActionRecord,
    Content,
    Entry,
    content_of,
)

LAST_CHARACTER = "\U0010ffff"
OF_A_LIVE_SESSION = "session_id NOT IN (SELECT id FROM sessions WHERE deleted = 1)"
# An action's receipt, the log entry that queued it, and its row if it has one.
_QUEUED = (
    "FROM receipts JOIN log ON log.session_id = log_id AND log.seq = log_seq"
    " LEFT JOIN actions ON actions.id = log.action_id"
)


class _Queued(Wire):
    """The parts of an `ActionLogged` that make its record. Decoding skips the prompt."""

    request_id: str
    type: ActionKind
    created_at: datetime
    actor_user_id: str | None = None
    bot: str | None = None


async def action(db: Sql, action_id: str) -> ActionRecord | None:
    return (await actions(db, [action_id])).get(action_id)


async def actions(db: Sql, action_ids: list[str]) -> dict[str, ActionRecord]:
    sql = f"SELECT document FROM actions WHERE id IN ? AND {OF_A_LIVE_SESSION}"
    found = {each.action_id: each for each in await every(db, ActionRecord, sql, action_ids)}
    if rest := keys_of(each for each in action_ids if each not in found):
        sql = (
            f"SELECT log_id, log.document, actions.document {_QUEUED}"
            f" WHERE receipts.id IN ? AND log.{OF_A_LIVE_SESSION}"
        )
        records = (_record(*row) for row in await db.rows(sql, rest))
        found |= {each.action_id: each for each in records}
    return found


async def action_page(
    db: Sql, session_id: str, id_prefix: str, after: Position, limit: int
) -> list[ActionRecord]:
    """Of those that have rows, which a session's open entries needn't."""
    sql = (
        "SELECT document FROM actions WHERE session_id = ? AND (created_at, id) < (?, ?)"
        " AND id BETWEEN ? AND ? ORDER BY created_at DESC, id DESC LIMIT ?"
    )
    ids = id_prefix, id_prefix + LAST_CHARACTER
    return await every(db, ActionRecord, sql, session_id, *after, *ids, limit)


async def content(db: Sql, action_id: str) -> Content:
    return (await contents(db, [action_id])).get(action_id, Content())


async def action_with_content(db: Sql, action_id: str) -> tuple[ActionRecord | None, Content]:
    """The record is read last, so that there is none if its session was deleted meanwhile."""
    found = await content(db, action_id)
    return await action(db, action_id), found


async def contents(db: Sql, action_ids: list[str]) -> dict[str, Content]:
    return {each.action_id: each.content for each in await entries(db, action_ids)}


async def entries(db: Sql, action_ids: list[str]) -> list[Entry]:
    edit = "LEFT JOIN log AS {0} ON {0}.session_id = log_id AND {0}.seq = {1}"
    rows = await db.rows(
        f"SELECT log_id, log.document, actions.document, said.document, attached.document {_QUEUED}"
        f" {edit.format('said', 'text_seq')} {edit.format('attached', 'attachments_seq')}"
        " WHERE receipts.id IN ?",
        keys_of(action_ids),
    )
    return [_entry(*row) for row in rows]


def _entry(
    session_id: str, queued: bytes, stored: bytes | None, said: bytes | None, attached: bytes | None
) -> Entry:
    """Log entries name their fields as `Content` does."""
    record = _record(session_id, queued, stored)
    first = decode(queued, Content)
    text, files = (decode(edit, Content) if edit else first for edit in (said, attached))
    return Entry(
        record.action_id,
        "compact" if record.kind == "compact" else "prompt",
        content_of(text.prompt, files.attachments),
        record.actor,
        record.created_at,
        record.version,
        record.failed_attempts,
        record.continues,
    )


def _record(session_id: str, queued: bytes, stored: bytes | None) -> ActionRecord:
    if stored:
        return decode(stored, ActionRecord)
    entry = decode(queued, _Queued)
    actor = Actor(entry.actor_user_id, entry.bot)
    return ActionRecord(entry.request_id, session_id, entry.type, actor, epoch_ms(entry.created_at))
