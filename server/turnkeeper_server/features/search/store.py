"""The SQL of the search index. It is made from what is stored, so no transaction writes it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnkeeper_server.db.full_text import Term, matching
from turnkeeper_server.db.sql import Sql, Writes, decode, insert, those_given
from turnkeeper_server.features.sessions.model import Session

_FEW_SESSIONS = 200
_IS_READABLE = (
    "EXISTS (SELECT 1 FROM session_readers AS readers"
    " WHERE readers.session_id = entry.session_id AND name = ?)"
)


class Progress(NamedTuple):
    """How far a session is indexed."""

    version: int = 0
    seq: int = 0
    title: bytes = b""


class Piece(NamedTuple):
    """`source` names the text that it is part of, such as a certain action's prompt."""

    source: str
    piece: int
    seq: int
    body: bytes
    words: str


class Match(NamedTuple):
    id: int
    session: Session
    source: str
    seq: int
    text: str


async def sessions_behind(db: Sql) -> list[str]:
    """Oldest first."""
    rows = await db.rows(
        "SELECT id FROM sessions LEFT JOIN search_progress AS progress ON session_id = id"
        " WHERE deleted = 0 AND coalesce(progress.version, 0) != sessions.version"
        " ORDER BY created_at"
    )
    return [session_id for [session_id] in rows]


async def indexed_and_wanted(db: Sql, session_id: str) -> tuple[Progress, Progress] | None:
    rows = await db.rows(
        "SELECT progress.version, seq, title, sessions.version, document,"
        " (SELECT max(seq) FROM log WHERE session_id = id)"
        " FROM sessions LEFT JOIN search_progress AS progress ON session_id = id"
        " WHERE id = ? AND deleted = 0",
        session_id,
    )
    for *indexed, version, document, last_seq in rows:
        session = decode(document, Session)
        # A title from the first prompt is found with that prompt.
        title = session.title or session.agent_title or ""
        wanted = Progress(version, last_seq or 0, title.encode())
        return Progress() if indexed[0] is None else Progress(*indexed), wanted
    return None


async def write(
    db: Writes,
    session_id: str,
    progress: tuple[Progress, Progress],
    outdated: Sequence[str],
    moved: Mapping[str, int],
    pieces: Sequence[Piece],
) -> None:
    """`progress` is as it was read, and as it becomes. It conflicts if another node got further."""
    old, new = progress
    swap = (
        "INSERT INTO search_progress (session_id, version, seq, title) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (session_id) DO UPDATE"
        " SET version = excluded.version, seq = excluded.seq, title = excluded.title"
        " WHERE search_progress.version = ? AND search_progress.seq = ?"
    )
    overtaken = "another node is indexing this session"
    await db.run(swap, session_id, *new, old.version, old.seq, or_conflict=overtaken)
    if outdated:
        sql = "DELETE FROM search_entries WHERE session_id = ? AND source IN ?"
        await db.run(sql, session_id, [*outdated])
    for source, seq in moved.items():
        sql = "UPDATE search_entries SET seq = ? WHERE session_id = ? AND source = ?"
        await db.run(sql, seq, session_id, source)
    own = _word_for(session_id)
    rows = [
        {"session_id": session_id, **each._asdict(), "words": f"{each.words} {own}".lstrip()}
        for each in pieces
    ]
    await insert(db, "search_entries", rows, "ON CONFLICT DO NOTHING")


async def matches(
    db: Sql, terms: Sequence[tuple[str, bool]], reader: str | None, before: int, limit: int
) -> list[Match]:
    """Newest first."""
    wanted = [[Term(*each)] for each in terms]
    if reader:
        sql = "SELECT session_id FROM session_readers WHERE name = ? LIMIT ?"
        if not (readable := await db.rows(sql, reader, _FEW_SESSIONS + 1)):
            return []
        # Or someone who sees little would have to pass over nearly every match.
        if len(readable) <= _FEW_SESSIONS:
            wanted.append([Term(_word_for(each), False) for [each] in readable])
    found = await matching(db, wanted)
    conditions, params = those_given({_IS_READABLE: reader})
    rows = await db.rows(
        f"SELECT entry.id, document, source, seq, body FROM {found.source}"
        f" JOIN sessions ON sessions.id = entry.session_id WHERE {found.condition}"
        f" AND {found.id} < ? AND deleted = 0{conditions} ORDER BY {found.id} DESC LIMIT ?",
        found.param,
        before,
        *params,
        limit,
    )
    return [
        Match(id, decode(document, Session), source, seq, body.decode())
        for id, document, source, seq, body in rows
    ]


def _word_for(session_id: str) -> str:
    """All of a session's entries have it. No text or query yields a word with this first sign."""
    return f"§{session_id.replace('-', '')}"
