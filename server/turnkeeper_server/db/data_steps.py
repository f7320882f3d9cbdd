"""The parts of migrations that SQL can't express. Each runs right after its format's script.

They work on stored documents as plain JSON, because the structs move on and a migration mustn't.
"""

import re
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec

from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.wire import JsonObject, encode
from turnkeeper_protocol.wording import first_words
from turnkeeper_server.db.past_usage import record_past_usage
from turnkeeper_server.db.sql import Sql, every, one, value

_KIND = "json_extract(CAST(document AS TEXT), '$.update.sessionUpdate')"
_TITLE = "json_extract(CAST(document AS TEXT), '$.update.title')"
_CRON_SPANS = (60, 24, 31, 12, 7)
_DAY_RANGES = {2: "1-31", 4: "0-7"}


async def _keep_cron_times(db: Sql) -> None:
    """Format 5 reads cron as crontab(5) does, and refuses a step that is wider than its field."""
    for table, key, part, fields in [
        ("tasks", "id", "chosen", ("cron", "deadline")),
        ("task_book", "only_row", "config", ("defaultDeadline",)),
    ]:
        for [row_id] in await db.rows(f"SELECT {key} FROM {table}"):
            [[stored]] = await db.rows(f"SELECT document FROM {table} WHERE {key} = ?", row_id)
            document = msgspec.json.decode(stored, type=JsonObject)
            old = document.get(part, {})
            new = old | {name: _same_times(old[name]) for name in fields if old.get(name)}
            if new != old:
                change = f"UPDATE {table} SET document = ? WHERE {key} = ?"
                await db.run(change, encode(document | {part: new}), row_id)


def _same_times(expression: str) -> str:
    if len(old := expression.split()) != len(_CRON_SPANS):
        return expression
    new = [_within(span, text) for span, text in zip(_CRON_SPANS, old, strict=True)]
    if all(old[index] not in ("*", "*/1") for index in _DAY_RANGES):
        # Either day field could match, which now takes two that don't start with a star.
        for index, whole_range in _DAY_RANGES.items():
            new[index] = re.sub(r"^\*", whole_range, new[index])
    return expression if new == old else " ".join(new)


def _within(span: int, field: str) -> str:
    """A step as wide as the field also gives only the first value."""
    return re.sub(r"(?<=/)\d+", lambda step: str(span) if int(step[0]) > span else step[0], field)


async def _describe_worktrees(db: Sql) -> None:
    """In format 5 a worktree belongs to its session, and its work can be landed or discarded."""
    having = (
        "SELECT id FROM runs WHERE json_extract(CAST(document AS TEXT), '$.branch') IS NOT NULL"
    )
    for [run_id] in await db.rows(having):
        run = await _document(db, "runs", run_id)
        worktree = {"branch": run["branch"]}
        if run.get("worktree"):
            run["landing"] = landing = {"state": "open"}
            worktree |= {"made": {**worktree}, "is_set_up": True, "landing": landing}
            await _replace(db, "runs", run_id, run)
            task = await _document(db, "tasks", run["task_id"])
            for execution in (each for each in task.get("recent", ()) if each["id"] == run_id):
                execution["landing"] = landing
                await _replace(db, "tasks", task["id"], task)
        if session := await _document(db, "sessions", run["session_id"]):
            await _replace(db, "sessions", session["id"], session | {"worktree": worktree})
            mark = "UPDATE sessions SET isolated = 1, landing = ? WHERE id = ?"
            await db.run(mark, "open" if "made" in worktree else None, session["id"])


async def _give_titles(db: Sql) -> None:
    """In format 5 a session has titles from its agent and its first prompt, and a reply's start."""
    for [session_id] in await db.rows("SELECT id FROM sessions"):
        session = await _document(db, "sessions", session_id)
        titled = await _updates(
            db, session_id, "session_info_update", f"{_TITLE} IS NOT NULL", "DESC"
        )
        found = {
            "prompt_title": first_words(await _first_prompt(db, session_id), 80),
            "agent_title": first_words(str(titled[0]["update"]["title"]), 80) if titled else "",
            "last_reply": (await _last_reply(db, session_id)).lstrip()[:161],
        }
        if found := {name: text for name, text in found.items() if text}:
            await _replace(db, "sessions", session_id, session | found)


async def _first_prompt(db: Sql, session_id: str) -> str:
    first = "SELECT action_id FROM log WHERE session_id = ? AND kind = ? ORDER BY seq LIMIT 1"
    started = await value(db, first, session_id, "started")
    action_id = started or await value(db, first, session_id, "action")
    latest = (
        "SELECT document FROM log WHERE session_id = ? AND action_id = ?"
        " AND kind IN ('action', 'edit') ORDER BY seq DESC LIMIT 1"
    )
    return str((await one(db, JsonObject, latest, session_id, action_id) or {}).get("prompt", ""))


async def _last_reply(db: Sql, session_id: str) -> str:
    if not (
        last := await _updates(
            db, session_id, "agent_message_chunk", "action_id IS NOT NULL", "DESC"
        )
    ):
        return ""
    sql = "SELECT max(seq) FROM log WHERE session_id = ? AND kind = 'started' AND seq < ?"
    start = await value(db, sql, session_id, last[0]["seq"]) or 0
    reply = Reply()
    for entry in await _updates(
        db, session_id, "agent_message_chunk", f"seq > {start}", "ASC", 161
    ):
        reply.add(entry["update"])
    return reply.text()


async def _updates(
    db: Sql, session_id: str, kind: str, condition: str, order: str, limit: int = 1
) -> list[JsonObject]:
    sql = (
        f"SELECT document FROM log WHERE session_id = ? AND kind = 'update' AND {_KIND} = ?"
        f" AND {condition} ORDER BY seq {order} LIMIT ?"
    )
    return await every(db, JsonObject, sql, session_id, kind, limit)


async def _document(db: Sql, table: str, row_id: str) -> JsonObject:
    return await one(db, JsonObject, f"SELECT document FROM {table} WHERE id = ?", row_id) or {}


async def _replace(db: Sql, table: str, row_id: str, document: JsonObject) -> None:
    await db.run(f"UPDATE {table} SET document = ? WHERE id = ?", encode(document), row_id)


async def _to_format_5(db: Sql) -> None:
    await _keep_cron_times(db)
    await _describe_worktrees(db)
    await _give_titles(db)
    await record_past_usage(db)


DATA_STEPS: dict[int, Callable[[Sql], Coroutine[Any, Any, None]]] = {5: _to_format_5}
