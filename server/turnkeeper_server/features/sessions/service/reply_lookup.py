"""Finds a turn's reply in the log, including the part that isn't committed yet."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

import msgspec

from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.log import LogEntry
from turnkeeper_server.db.database import Database
from turnkeeper_server.features.sessions.model import LogRow
from turnkeeper_server.features.sessions.rules.replies import LastReply, ReplyReader
from turnkeeper_server.features.sessions.store import queries

_decode_entry = msgspec.json.Decoder(LogEntry).decode


async def reply_through(
    database: Database,
    session_id: str,
    seq: int,
    reader: ReplyReader,
    unsaved: Sequence[LogRow] = (),
) -> LastReply:
    """The reply of the last turn that started before `seq`, as far as it had got by then."""
    async with aclosing(entries_back_from(database, session_id, seq, unsaved)) as entries:
        async for entry, size in entries:
            reader.take(entry, size)
            if not reader.wants_more:
                break
    return reader.reply()


async def entries_back_from(
    database: Database, session_id: str, seq: int, unsaved: Sequence[LogRow]
) -> AsyncGenerator[tuple[LogEntry, int], None]:
    """Each with its size in bytes, from `seq` towards the start."""
    page = [row.body for row in unsaved if row.session_id == session_id and row.seq <= seq]
    while True:
        for body in reversed(page):
            yield _decode_entry(body), len(body)
        seq -= len(page)
        within = queries.LogRange(session_id, 0, seq + 1, 200, newest_first=True)
        if not (page := await database.read(queries.log_page, within, 512 * KIB)):
            return
